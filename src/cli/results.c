/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/results.h"

#include <unistd.h>

#include "base/clock.h"
#include "cli/message.h"
#include "cli/profile_file.h"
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
	bool by_default = !options->format && !options->outputs.count && !options->dump &&
			  !options->diff_base && isatty(STDOUT_FILENO) && !under_ci();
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

static bool save(void *outputs, const char *path, struct error *error)
{
	return outputs_save(outputs, path, error);
}

bool results_init(struct results *results, const struct options *options, struct error *error)
{
	bool live = wants_view(options);

	*results = (struct results){ .options = options, .profile = profile_create() };
	results->profile->min_wait_us = options->min_wait_ns / NS_PER_US;
	if (options->diff_base) {
		results->base = profile_file_read_base(options, &results->base_details, error);
		if (!results->base)
			return false;
	}

	struct output_options output = {
		.paths = &options->outputs,
		.format = options->format,
		.stats_path = options->stats,
		.every_ns = options->every_ns,
		.duration_ns = options->duration_ns,
		.dump = options->dump,
		.launching = options->command,
		.live = live,
		.view = { &options->query, profile_file_us_per_unit(options), results->base,
			  options->diff_scale },
		.warn = warn,
	};

	results->outputs = outputs_open(&output, results->profile, error);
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

bool results_write(struct results *results, sink_interrupt_time *interrupted, void *context,
		   struct error *error)
{
	const struct profile *profile = results->profile;
	bool done = outputs_finish(results->outputs, interrupted, context, error);
	struct query *query = query_create(profile, &results->options->query);

	/* A compacted profile has lost the frames that may have matched. */
	if (results->options->query.scope.count && !profile->compacted_fullness && !query_scope_matches(query))
		warn("--scope matches no source file and no module: try the program's name, or build it with -g");
	if (profile->totals.count && !query_total_us(query))
		warn("the filters keep none of the profile's time");
	if (profile->min_wait_us && !profile->forward_only && !profile->totals.count)
		warn("no wait lasted as long as --min-wait asks");
	query_destroy(query);
	return done;
}
