/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/results.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/input.h"
#include "cli/message.h"
#include "cli/profile_file.h"
#include "cli/signals.h"
#include "cli/targets.h"
#include "profile/run_labels.h"
#include "ui/terminal.h"

static bool under_ci(void)
{
	const char *ci = getenv("CI");

	return ci && *ci;
}

bool results_has_user(void)
{
	return !under_ci() && terminal_available();
}

static bool wants_view(const struct options *options)
{
	bool by_default = !options->output.format && !options->output.paths.count && !options->collect.dump &&
			  !options->output.push_url && !options->diff_base && !options->query.gain_percent &&
			  isatty(STDOUT_FILENO) && !under_ci();
	bool shown = !options->no_live && (options->live || by_default) && terminal_available();

	if (options->live && !shown)
		message(MESSAGE_NORMAL,
			"no live view: it needs the foreground of a terminal that is not dumb");
	return shown;
}

static void warn(const char *text)
{
	message(MESSAGE_NORMAL, "%s", text);
}

static void complain(const char *text)
{
	message(MESSAGE_ERROR, "%s", text);
}

static bool save(void *outputs, const char *path, struct error *error)
{
	return outputs_save(outputs, path, error);
}

/* The labels of a run over live processes. */
static void set_labels(const struct options *options, struct profile *profile)
{
	AUTO_FREE char *service = options->output.push_url ? targets_service_name(options) : NULL;
	struct run_labels labels = { 0 };
	struct utsname system;

	if (uname(&system) == 0)
		run_labels_set(&labels, RUN_LABEL_HOST, system.nodename);
	if (service) {
		pyroscope_make_service_name(service);
		run_labels_set(&labels, PYROSCOPE_SERVICE_LABEL, service);
	}
	array_each(label, &options->labels)
		run_labels_parse(&labels, *label);
	profile->summary.labels = run_labels_intern(&labels, profile);
}

bool results_init(struct results *results, const struct options *options, struct error *error)
{
	bool live = wants_view(options);

	*results = (struct results){ .options = options, .profile = profile_create() };
	results->profile->min_wait_us = options->min_wait_ns / NS_PER_US;
	if (!options->inputs.count)
		set_labels(options, results->profile);
	if (options->diff_base) {
		results->base = profile_create();
		results->base->min_wait_us = results->profile->min_wait_us;
		if (!profile_file_read_base(options, results->base, &results->base_details, error))
			return false;
	}

	struct output_options output = options->output;

	output.every_ns = options->collect.every_ns;
	output.duration_ns = options->collect.duration_ns;
	output.dump = options->collect.dump;
	output.launching = options->command;
	output.live = live;
	output.view.query = &options->query;
	output.view.us_per_unit = input_us_per_unit(options);
	output.view.base = results->base;
	output.tell = warn;
	output.complain = complain;
	results->outputs = outputs_open(&output, results->profile, error);
	if (results->outputs && options->query.gain_percent && !results->outputs->show_gains)
		warn("no output shows --gain: add the text report, JSON or a recording");
	if (results->outputs && options->labels.count && !results->outputs->show_labels && !live &&
	    options->query.group != GROUP_HOST)
		warn("no output shows --label: add pprof, JSON, a recording or --push");
	if (results->outputs && live)
		results->live = live_create(results->profile, save, results->outputs, error);
	return results->outputs && (results->live || !live);
}

void results_deinit(struct results *results)
{
	live_destroy(results->live);
	outputs_destroy(results->outputs);
	profile_destroy(results->base);
	profile_destroy(results->profile);
}

bool results_open_view(struct results *results, struct error *error)
{
	message_hold(true);
	if (live_open(results->live, &results->options->query, error))
		return true;
	message_hold(false);
	return false;
}

void results_close_view(struct results *results)
{
	const char *warning = live_close(results->live);

	message_hold(false);
	if (warning)
		warn(warning);
}

bool results_write(struct results *results, struct interrupt_source interrupts, struct error *error)
{
	const struct profile *profile = results->profile;
	bool done = outputs_finish(results->outputs, interrupts, error);
	struct query *query = query_create(profile, &results->options->query);

	/* A compacted profile has lost the frames that may have matched. */
	if (results->options->query.scope.count && profile->compacted_fullness == 0 &&
	    !query_scope_matches(query))
		warn("--scope matches no source file and no module: "
		     "try the program's name, or build it with -g");
	if (profile->totals.count && !query_total_us(query))
		warn("the filters keep none of the profile's time");
	if (profile->min_wait_us && !profile->forward_only && !profile->totals.count)
		warn("no wait lasted as long as --min-wait asks");
	query_destroy(query);
	return done;
}

int results_status(const struct results *results)
{
	if (!results->outputs->held)
		return 0;
	message(MESSAGE_NORMAL, "--fail-on: %s", results->outputs->held);
	return EXIT_CONDITION_HELD;
}

bool results_browse(struct results *results, struct error *error)
{
	struct view_signals signals;
	int signal = 0;

	signals_open_for_view(&signals);
	live_mark_ended(results->live, "");

	bool opened = results_open_view(results, error);

	while (opened && !signal && live_serve(results->live, signals.fd, -1))
		while ((signal = signals_next()) == SIGTSTP) {
			live_suspend(results->live);
			signals_suspend(signal);
		}
	results_close_view(results);
	signals_close_for_view(&signals);
	return opened;
}
