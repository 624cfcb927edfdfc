/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/wording.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "formats/recording_writer.h"
#include "output/file_series.h"
#include "profile/timeline.h"
#include "profile/window.h"

static void check_conditions(struct outputs *outputs, const struct period *period)
{
	const struct output_options *options = &outputs->options;

	if (conditions_exist(&options->fail_on) && !outputs->held)
		outputs->held = conditions_check(&options->fail_on, period->profile, options->view.query);
}

/* Gives the sinks of files what is new of a period's recording or, if it is complete, all that they need. */
static void submit_to_files(struct outputs *outputs, struct period *period, bool complete)
{
	struct sink_bytes recorded = { 0 };

	/* Until there is something to record the run may yet fail, and an older file should stay. */
	if (period->recording && (complete || recording_writer_has_time(period->recording)))
		recorded.bytes = recording_writer_flush(period->recording, complete, &recorded.size);
	array_each(each, &outputs->sinks) {
		struct sink *sink = *each;
		struct sink_bytes bytes =
			sink->format == &format_recording ? recorded : (struct sink_bytes){ 0 };

		if (!sink->push && sink->periodic == (period != outputs->whole) && (complete || bytes.size))
			sink_submit(sink, period, bytes, complete);
	}
}

static void keep_period(void *context, struct period *period, const char *finding)
{
	struct outputs *outputs = context;
	AUTO_FREE char *line =
		xasprintf("keeping the period from %s: %s", wording_date(period->profile, 0).text, finding);

	submit_to_files(outputs, period, true);
	outputs->options.tell(line);
}

static void complete_period(struct outputs *outputs, struct period *period)
{
	check_conditions(outputs, period);
	if (outputs->keeper)
		keeper_add(outputs->keeper, period);
	else
		submit_to_files(outputs, period, true);
	array_each(sink, &outputs->sinks)
		if ((*sink)->push)
			sink_submit(*sink, period, (struct sink_bytes){ 0 }, true);
}

/* If no output is left, the run ends and says why. */
static void tell_of_ended_sinks(struct outputs *outputs)
{
	array_each(each, &outputs->sinks) {
		struct sink *sink = *each;

		if (!sink->ended || !sink->failed_periods || sink->end_was_told ||
		    outputs_have_ended(outputs))
			continue;

		AUTO_FREE char *text =
			xasprintf("%s; sampling goes on for the other outputs", sink->error.message);

		sink->end_was_told = true;
		outputs->options.complain(text);
	}
}

/* Begins periods until they reach this time. */
static void cover(struct outputs *outputs, int64_t time_us)
{
	const struct output_options *options = &outputs->options;

	while (outputs->covered_us < time_us || !outputs->periods.count) {
		int64_t end_us = outputs->covered_us + MAX(options->every_ns / NS_PER_US, 1);

		/* A run overshoots -d by a moment, which deserves no file of its own. */
		if (options->duration_ns && end_us >= options->duration_ns / NS_PER_US)
			end_us = INT64_MAX;

		struct period *period = period_create(outputs->profile, outputs->covered_us, end_us);

		array_each(sink, &outputs->sinks)
			if ((*sink)->periodic)
				period_prepare(period, (*sink)->format);
		array_push(&outputs->periods, period);
		outputs->covered_us = end_us;
	}
}

static void drop_oldest_period(struct outputs *outputs)
{
	struct period **periods = outputs->periods.items;

	period_release(periods[0]);
	memmove(periods, periods + 1, --outputs->periods.count * array_item_size(&outputs->periods));
}

static void update_periods(struct outputs *outputs)
{
	cover(outputs, outputs->profile->summary.duration_us);
	array_each(period, &outputs->periods)
		window_update((*period)->window, &outputs->shared);
	outputs->shared = outputs->profile->summary;
}

static void on_span(void *context, const struct span *span)
{
	struct outputs *outputs = context;

	cover(outputs, span->start_us + MAX(span->length_us, 1));
	array_each(period, &outputs->periods)
		window_add_span((*period)->window, span, period == outputs->periods.items);
}

static void on_settle(void *context, int64_t settled_us)
{
	struct outputs *outputs = context;

	submit_to_files(outputs, outputs->whole, false);
	tell_of_ended_sinks(outputs);
	if (!outputs->options.every_ns)
		return;
	update_periods(outputs);
	/* --min-wait holds spans back for that long. */
	while (outputs->periods.count > 1 &&
	       outputs->periods.items[0]->end_us <= settled_us - outputs->profile->min_wait_us) {
		complete_period(outputs, outputs->periods.items[0]);
		drop_oldest_period(outputs);
	}
	if (!outputs->keeper)
		submit_to_files(outputs, outputs->periods.items[0], false);
}

static void on_compact(void *context)
{
	struct outputs *outputs = context;

	array_each(period, &outputs->periods)
		window_forget_ids((*period)->window);
}

static bool refuse_ending(const char *path, const char *alternative, struct error *error)
{
	char endings[256] = "";

	for (const struct format *const *format = formats; *format; format++)
		snprintf(strchr(endings, '\0'), sizeof(endings) - strlen(endings), " %s",
			 (*format)->endings[0]);
	return error_set(error, "%s has no known ending: %suse one of%s", path, alternative, endings);
}

static const struct format *report_format(const struct output_options *options)
{
	return options->dump ? &format_dump : &format_text;
}

static const struct format *format_for(const struct output_options *options, const char *path)
{
	if (options->format)
		return options->format;

	const struct format *format = strcmp(path, "-") == 0 ? &format_text : format_by_ending(path);

	return format == &format_text ? report_format(options) : format;
}

/* Without a file, `name` is the pattern of a series. */
static struct sink *add_output(struct outputs *outputs, const struct format *format, const char *name,
			       struct atomic_file *file)
{
	struct sink *sink = sink_create(format, &outputs->options.view, name, file);

	sink->complain = outputs->options.complain;
	sink->series.keep = (size_t)outputs->options.keep;
	array_push(&outputs->sinks, sink);
	outputs->compare |= format->compares;
	outputs->show_waits |= format->shows_waits;
	outputs->show_gains |= format->shows_gains;
	if (file)
		period_prepare(outputs->whole, format);
	return sink;
}

static bool add_file(struct outputs *outputs, const struct format *format, const char *name, int standard_fd,
		     struct error *error)
{
	struct atomic_file *file = standard_fd < 0 ? atomic_file_open(name, error) :
						     atomic_file_open_standard(standard_fd, error);

	if (!file)
		return false;
	/* `| head` has all that it wants of a text, but a part of a binary file is of no use. */
	add_output(outputs, format, name, file)->reader_may_leave =
		standard_fd == STDOUT_FILENO && !format->binary;
	outputs->show_notes |= standard_fd >= 0 && format == report_format(&outputs->options);
	return !format->binary || !atomic_file_is_terminal(file) ||
	       error_set(error, "the %s format is binary, and would garble the terminal: add -o FILE%s",
			 format->name, format->endings[0]);
}

static bool add_stdout(struct outputs *outputs, const struct format *format, struct error *error)
{
	if (outputs->use_stdout)
		return error_set(error, "standard output can take only one profile: give -o - once");
	if (outputs->options.stats_path && strcmp(outputs->options.stats_path, "-") == 0)
		return error_set(
			error, "standard output cannot take both a profile and --stats: name a file for one");
	outputs->use_stdout = true;
	return add_file(outputs, format, "standard output", STDOUT_FILENO, error);
}

static bool add_path(struct outputs *outputs, const char *path, struct error *error)
{
	const struct format *format = format_for(&outputs->options, path);

	if (!format)
		return refuse_ending(path, "name a format with -f, or ", error);
	if (outputs->options.every_ns && !outputs->options.whole_files) {
		add_output(outputs, format, path, NULL);
		return file_series_check(format, path, error);
	}
	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return add_stdout(outputs, format, error);
	return add_file(outputs, format, path, -1, error);
}

static bool add_stats(struct outputs *outputs, const char *path, struct error *error)
{
	struct atomic_file *file = atomic_file_open(path, error);

	if (!file)
		return false;
	outputs->stats = sink_create(&format_stats, &outputs->options.view, path, file);
	outputs->stats->reader_may_leave = strcmp(path, "-") == 0;
	return true;
}

static bool add_push(struct outputs *outputs, struct error *error)
{
	struct run_labels labels;

	run_labels_of(&labels, outputs->profile, 0);
	outputs->push = push_create(outputs->options.push_url, &labels, outputs->options.complain, error);
	if (outputs->push)
		add_output(outputs, &format_pprof, "--push", NULL)->push = outputs->push;
	return outputs->push;
}

static bool add_all(struct outputs *outputs, struct error *error)
{
	const struct output_options *options = &outputs->options;
	bool named = options->format || options->paths.count || options->push_url;
	/* The report keeps out of a launched command's output, as that of time(1) does. */
	int report_fd = options->launching && !options->live ? STDERR_FILENO : STDOUT_FILENO;

	array_each(path, &options->paths)
		if (!add_path(outputs, *path, error))
			return false;
	if (options->format && !options->paths.count && !add_path(outputs, "-", error))
		return false;
	if ((!named || (options->live && !outputs->use_stdout)) &&
	    !add_file(outputs, report_format(options), "the report", report_fd, error))
		return false;
	if (options->push_url && !add_push(outputs, error))
		return false;
	if (options->view.base && !outputs->compare)
		return error_set(error, "no output that was asked for can show a --diff: "
					"write text, svg, html or folded");
	return !options->stats_path || add_stats(outputs, options->stats_path, error);
}

struct outputs *outputs_open(const struct output_options *options, struct profile *profile,
			     struct error *error)
{
	struct outputs *outputs = xmalloc(sizeof(*outputs));

	*outputs = (struct outputs){ .options = *options,
				     .show_waits = conditions_exist(&options->fail_on) ||
						   conditions_exist(&options->keep_if),
				     .profile = profile,
				     .whole = period_create_whole(profile) };
	profile->forward_only = options->every_ns && !options->live && !options->whole_files;
	if (conditions_exist(&options->keep_if))
		outputs->keeper = keeper_create(profile, &(struct keeper_options){ options->keep_if,
										   options->view.query,
										   keep_period, outputs });
	/* The view can save in any format. */
	if (options->live)
		outputs->whole->timeline = timeline_create(profile);
	profile_listen(profile, (struct profile_listener){ .on_span = options->every_ns ? on_span : NULL,
							   .on_settle = on_settle,
							   .on_compact = on_compact,
							   .context = outputs });
	if (add_all(outputs, error))
		return outputs;
	outputs_destroy(outputs);
	return NULL;
}

void outputs_destroy(struct outputs *outputs)
{
	if (!outputs)
		return;
	profile_unlisten(outputs->profile, outputs);
	array_each(sink, &outputs->sinks)
		sink_destroy(*sink);
	sink_destroy(outputs->stats);
	push_destroy(outputs->push);
	keeper_destroy(outputs->keeper);
	while (outputs->periods.count)
		drop_oldest_period(outputs);
	period_release(outputs->whole);
	array_deinit(&outputs->periods);
	array_deinit(&outputs->sinks);
	free(outputs->held);
	free(outputs);
}

bool outputs_have_ended(const struct outputs *outputs)
{
	array_each(sink, &outputs->sinks)
		if (!(*sink)->ended)
			return false;
	return true;
}

/* The reader of a pipe should see its end now, though wprof may go on waiting for a command. */
static void release_stdout(void)
{
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	if (nowhere >= 0 && !isatty(STDOUT_FILENO))
		dup2(nowhere, STDOUT_FILENO);
}

static bool finish_sink(struct outputs *outputs, struct sink *sink, struct interrupt_source interrupts,
			struct error *error)
{
	enum sink_outcome outcome = sink_finish(sink, interrupts, error);

	if (outcome == SINK_WRITTEN && sink->push)
		outcome = push_finish(sink->push, interrupts, error);

	outputs->abandoned |= outcome == SINK_ABANDONED;
	return outcome == SINK_WRITTEN;
}

bool outputs_finish(struct outputs *outputs, struct interrupt_source interrupts, struct error *error)
{
	bool done = true;

	/* A collector thread that was left behind may yet wake, and must not add to a finished file. */
	profile_unlisten(outputs->profile, outputs);
	array_each(sink, &outputs->sinks)
		(*sink)->unlimited = true;
	if (outputs->options.every_ns)
		update_periods(outputs);
	for (; outputs->periods.count; drop_oldest_period(outputs))
		complete_period(outputs, outputs->periods.items[0]);
	keeper_destroy(outputs->keeper);
	outputs->keeper = NULL;
	check_conditions(outputs, outputs->whole);
	submit_to_files(outputs, outputs->whole, true);
	array_each(sink, &outputs->sinks) {
		struct error failure;

		if (finish_sink(outputs, *sink, interrupts, &failure))
			continue;
		if (!done)
			outputs->options.complain(error->message);
		*error = failure;
		done = false;
	}
	if (outputs->use_stdout && outputs->options.launching)
		release_stdout();
	return done;
}

bool outputs_finish_stats(struct outputs *outputs, struct interrupt_source interrupts, struct error *error)
{
	if (!outputs->stats)
		return true;
	sink_submit(outputs->stats, outputs->whole, (struct sink_bytes){ 0 }, true);
	return finish_sink(outputs, outputs->stats, interrupts, error);
}

/* Into memory first, so that the collector does not wait for the file. */
static bool render(const struct outputs *outputs, const struct format *format, char **bytes, size_t *size,
		   struct error *error)
{
	struct period_view view = { outputs->options.view.query, outputs->options.view.us_per_unit };
	PROFILE_READING(outputs->profile);

	return period_render(outputs->whole, format, &view, bytes, size, error);
}

bool outputs_save(const struct outputs *outputs, const char *path, struct error *error)
{
	const struct format *format = format_by_ending(path);
	AUTO_FREE char *bytes = NULL;
	struct stat status;
	size_t size = 0;

	if (!format)
		return refuse_ending(path, "", error);
	/* A FIFO or a device could block the view, or draw over it. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(error, "%s is not a regular file: choose another name", path);

	struct atomic_file *file = atomic_file_open(path, error);
	FILE *out =
		file && render(outputs, format, &bytes, &size, error) ? atomic_file_begin(file, error) : NULL;

	if (out)
		fwrite(bytes, 1, size, out);

	bool done = out && atomic_file_close(file, error);

	atomic_file_destroy(file);
	return done;
}
