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
#include "output/output_list.h"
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
	period_release(outputs->periods.items[0]);
	array_remove(&outputs->periods, 0, 1);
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
	if (output_list_add_all(outputs, error))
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
		return output_list_refuse_ending(path, "", error);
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
