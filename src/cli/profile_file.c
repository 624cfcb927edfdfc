/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/profile_file.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "cli/message.h"
#include "formats/folded_reader.h"
#include "formats/recording_reader.h"

enum { MAGIC_BYTES = 16 };

int64_t profile_file_us_per_unit(const struct options *options)
{
	return options->unit == UNIT_SAMPLES ?
		       (US_PER_S + options->collect.rate_hz / 2) / options->collect.rate_hz :
		       1;
}

/* Every output shows the title, so none can be taken for the whole recording. */
static void mark_excerpt(struct profile *profile, int64_t from_us)
{
	AUTO_FREE char *title = xasprintf(
		"%s, excerpt from %s to %s", profile_string(profile, profile->summary.title),
		text_duration(from_us).text, text_duration(from_us + profile->summary.duration_us).text);

	profile->summary.title = profile_add_string(profile, title);
}

/* `details` gets the lines, waits, blame and kernel that a folded file has. */
static bool read_either(const struct options *options, struct infile *file, struct profile *profile,
			struct query_options *details, struct error *error)
{
	int64_t from_us = options->from_ns / NS_PER_US;
	int64_t to_us = options->to_ns ? options->to_ns / NS_PER_US : INT64_MAX;
	size_t count;
	const char *bytes = infile_peek(file, MAGIC_BYTES, &count, error);

	if (!bytes)
		return false;
	if (!recording_recognise(bytes, count))
		return folded_read(file, profile, profile_file_us_per_unit(options), details, error);
	if (!recording_read(file, profile, from_us, to_us, error))
		return false;
	if (options->from_ns || options->to_ns)
		mark_excerpt(profile, from_us);
	return true;
}

/* What the options need that a folded file lacks, with advice; or NULL. */
static const char *needs_times(const struct options *options)
{
	if (options->from_ns >= NS_PER_US || options->to_ns)
		return "times: --from and --to need a recording";
	if (options->min_wait_ns >= NS_PER_US)
		return "times: --min-wait needs a recording";
	if (conditions_exist(&options->output.fail_on))
		return "times: --fail-on needs a recording";
	if (options->output.view.diff_scale == DIFF_SCALE_DURATION)
		return "duration: use --diff-scale total, or a recording";
	return NULL;
}

/* Whether the options ask for the lengths of waits, which a recording of --goroutines lacks. */
static bool needs_task_lengths(const struct options *options, const struct profile *profile)
{
	if (options->min_wait_ns || options->output.fail_on.hung || options->output.fail_on.stall_us)
		table_each(const struct thread, thread, &profile->threads)
			if (thread->flags & THREAD_TASKS)
				return true;
	return false;
}

/* Notes about the run were printed when it was made, and reports show them.  Notes about the file are new. */
static void print_notes(const char *name, const struct profile *profile)
{
	static const char *const about_file[] = { RECORDING_CUT_NOTE, FOLDED_PAIRED_NOTE,
						  PROFILE_OVERFLOW_NOTE, NULL };

	array_each(id, &profile->summary.notes) {
		const char *note = profile_string(profile, *id);

		message(glob_any(about_file, note) ? MESSAGE_NORMAL : MESSAGE_VERBOSE, "%s: %s", name, note);
	}
}

static bool read_file(const struct options *options, const char *path, struct profile *profile,
		      struct query_options *details, struct error *error)
{
	struct infile *file = infile_open(path, error);
	bool done = file && read_either(options, file, profile, details, error);

	if (done && profile->summary.timeless && needs_times(options))
		done = error_set(error, "%s holds folded stacks, which have no %s", infile_name(file),
				 needs_times(options));
	if (done && needs_task_lengths(options, profile))
		done = error_set(error, "%s holds goroutines, whose waits have no lengths: leave out %s",
				 infile_name(file), options->min_wait_ns ? "--min-wait" : "--fail-on");
	if (done)
		print_notes(infile_name(file), profile);
	infile_destroy(file);
	return done;
}

static void show_common_details(struct query_options *shown, const struct query_options *a,
				const struct query_options *b)
{
	shown->lines |= a->lines && b->lines;
	shown->waits |= a->waits && b->waits;
	shown->blame |= a->blame && b->blame;
	shown->kernel |= a->kernel && b->kernel;
}

static void warn_of_hidden_details(const char *path, const struct query_options *details,
				   const struct query_options *shown)
{
	AUTO_FREE char *missing =
		xasprintf("%s%s%s%s", details->lines && !shown->lines ? " --lines" : "",
			  details->waits && !shown->waits && !shown->blame ? " --waits" : "",
			  details->blame && !shown->blame ? " --blame" : "",
			  details->kernel && !shown->kernel ? " --kernel" : "");

	if (*missing)
		message(MESSAGE_NORMAL,
			"%s: the comparison leaves out details that the other side may lack: "
			"to keep them, add%s",
			path, missing);
}

bool profile_file_read(struct options *options, struct profile *profile,
		       const struct query_options *base_details, struct error *error)
{
	struct query_options details = { 0 }, *shown = &options->query;

	if (!read_file(options, options->input, profile, &details, error))
		return false;
	/* A detail that only one side has would make all of its stacks look new. */
	show_common_details(shown, &details, options->diff_base ? base_details : &details);
	if (options->diff_base) {
		warn_of_hidden_details(options->diff_base, base_details, shown);
		warn_of_hidden_details(options->input, &details, shown);
	}
	return true;
}

bool profile_file_read_base(const struct options *options, struct profile *base,
			    struct query_options *details, struct error *error)
{
	struct options whole = *options;

	whole.from_ns = whole.to_ns = 0;
	whole.output.fail_on = (struct conditions){ 0 };
	if (options->input && strcmp(options->input, "-") == 0 && strcmp(options->diff_base, "-") == 0)
		return error_set(error, "-i and --diff cannot both read standard input: name a file for one");
	if (!read_file(&whole, options->diff_base, base, details, error))
		return false;
	if (!options->input)
		warn_of_hidden_details(options->diff_base, details, &options->query);
	return true;
}
