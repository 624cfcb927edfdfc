/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/input.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/message.h"
#include "formats/folded_reader.h"
#include "formats/foreign.h"
#include "formats/pprof_reader.h"
#include "formats/recording_reader.h"

enum { HEAD_BYTES = 4096 };

int64_t input_us_per_unit(const struct options *options)
{
	return options->unit == UNIT_SAMPLES ?
		       (US_PER_S + options->collect.rate_hz / 2) / options->collect.rate_hz :
		       1;
}

static bool read_folded(const struct options *options, struct infile *file, struct profile *profile,
			struct query_options *details, struct error *error)
{
	struct folded_traits traits = { *details };

	if (!folded_read(file, profile, input_us_per_unit(options), &traits, error))
		return false;
	*details = traits.shown;
	if (traits.may_count_samples && !options->unit_chosen)
		message(MESSAGE_NORMAL,
			"%s: its values are read as microseconds; "
			"if they count samples, add --unit samples -r RATE",
			infile_name(file));
	return true;
}

static bool read_any(const struct options *options, struct infile *file, struct profile *profile,
		     struct query_options *details, struct error *error)
{
	size_t count;
	const char *bytes = infile_peek(file, HEAD_BYTES, &count, error);

	if (!bytes)
		return false;
	count = MIN(count, HEAD_BYTES);
	if (recording_recognise(bytes, count))
		return recording_read(file, profile, options->from_ns / NS_PER_US,
				      options->to_ns ? options->to_ns / NS_PER_US : INT64_MAX, error);
	if (pprof_recognise(bytes, count))
		return pprof_read(file, profile, input_us_per_unit(options), details, error);

	/* A folded line can start with anything, so only a failure shows another kind of file. */
	const struct foreign_kind *foreign = foreign_recognise(bytes, count);

	if (read_folded(options, file, profile, details, error))
		return true;
	return foreign && error_set(error, "%s is %s: %s", infile_name(file), foreign->name, foreign->advice);
}

/* What the options need that a file of totals lacks, with advice; or NULL. */
static const char *needs_times(const struct options *options, const struct profile *profile)
{
	if (options->from_ns >= NS_PER_US || options->to_ns)
		return "times: --from and --to need a recording";
	if (options->min_wait_ns >= NS_PER_US)
		return "times: --min-wait needs a recording";
	if (conditions_exist(&options->output.fail_on))
		return "times: --fail-on needs a recording";
	if (options->output.view.diff_scale == DIFF_SCALE_DURATION && !profile->summary.duration_us)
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
	static const char *const about_file[] = { RECORDING_CUT_NOTE,	 FOLDED_PAIRED_NOTE,
						  PPROF_NO_STATES_NOTE,	 PPROF_DELAY_NOTE,
						  PROFILE_OVERFLOW_NOTE, NULL };

	array_each(id, &profile->summary.notes) {
		const char *note = profile_string(profile, *id);

		message(glob_any(about_file, note) ? MESSAGE_NORMAL : MESSAGE_VERBOSE, "%s: %s", name, note);
	}
}

bool input_read(const struct options *options, struct infile *file, struct profile *profile,
		struct query_options *details, struct error *error)
{
	if (!read_any(options, file, profile, details, error))
		return false;
	if (profile->summary.timeless && needs_times(options, profile))
		return error_set(error, "%s holds the totals of stacks, which have no %s", infile_name(file),
				 needs_times(options, profile));
	if (needs_task_lengths(options, profile))
		return error_set(error,
				 "%s holds goroutines or tasks, whose waits have no lengths: leave out %s",
				 infile_name(file), options->min_wait_ns ? "--min-wait" : "--fail-on");
	if (options->query.wakers && !details->wakers && !profile->summary.waker_method)
		message(MESSAGE_NORMAL, "%s was made without --wakers, so it names none", infile_name(file));
	print_notes(infile_name(file), profile);
	return true;
}
