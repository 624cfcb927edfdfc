/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/profile_file.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "cli/message.h"
#include "formats/folded_reader.h"
#include "formats/recording_reader.h"

enum { MAGIC_BYTES = 16 };

struct read_request {
	const char *path;
	int64_t from_us, to_us, us_per_unit;
	bool needs_duration;
	struct query_options *details; /* gets the lines, waits, blame and kernel that a folded file has */
};

int64_t profile_file_us_per_unit(const struct options *options)
{
	return options->unit_samples ? (US_PER_S + options->rate_hz / 2) / options->rate_hz : 1;
}

static bool read_either(struct infile *file, const struct read_request *request, struct profile *profile,
			struct error *error)
{
	size_t count;
	const char *bytes = infile_peek(file, MAGIC_BYTES, &count, error);

	if (!bytes)
		return false;
	if (recording_recognise(bytes, count))
		return recording_read(file, profile, request->from_us, request->to_us, error);
	return folded_read(file, profile, request->us_per_unit, request->details, error);
}

static bool check_times(const char *name, const struct read_request *request, const struct profile *profile,
			struct error *error)
{
	if (!profile->summary.timeless)
		return true;
	if (request->from_us || request->to_us != INT64_MAX)
		return error_set(
			error,
			"%s holds folded stacks, which have no times: --from and --to need a recording",
			name);
	if (profile->min_wait_us)
		return error_set(error,
				 "%s holds folded stacks, which have no times: --min-wait needs a recording",
				 name);
	if (request->needs_duration)
		return error_set(error,
				 "%s holds folded stacks, which have no duration: "
				 "use --diff-scale total, or a recording",
				 name);
	return true;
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

static bool read_file(const struct read_request *request, struct profile *profile, struct error *error)
{
	struct infile *file = infile_open(request->path, error);
	bool done = file && read_either(file, request, profile, error) &&
		    check_times(infile_name(file), request, profile, error);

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

bool profile_file_read(const struct options *options, struct profile *profile,
		       const struct query_options *base_details, struct query_options *shown,
		       struct error *error)
{
	struct query_options details = { 0 };
	struct read_request request = {
		.path = options->input,
		.from_us = options->from_ns / NS_PER_US,
		.to_us = options->to_ns ? options->to_ns / NS_PER_US : INT64_MAX,
		.us_per_unit = profile_file_us_per_unit(options),
		.needs_duration = options->diff_scale == DIFF_SCALE_DURATION,
		.details = &details,
	};

	if (!read_file(&request, profile, error))
		return false;
	/* A detail that only one side has would make all of its stacks look new. */
	show_common_details(shown, &details, options->diff_base ? base_details : &details);
	if (options->diff_base) {
		warn_of_hidden_details(options->diff_base, base_details, shown);
		warn_of_hidden_details(options->input, &details, shown);
	}
	return true;
}

struct profile *profile_file_read_base(const struct options *options, struct query_options *details,
				       struct error *error)
{
	struct read_request request = {
		.path = options->diff_base,
		.to_us = INT64_MAX,
		.us_per_unit = profile_file_us_per_unit(options),
		.needs_duration = options->diff_scale == DIFF_SCALE_DURATION,
		.details = details,
	};

	if (options->input && strcmp(options->input, "-") == 0 && strcmp(request.path, "-") == 0) {
		error_set(error, "-i and --diff cannot both read standard input: name a file for one");
		return NULL;
	}

	struct profile *base = profile_create();

	base->min_wait_us = options->min_wait_ns / NS_PER_US;
	if (!read_file(&request, base, error)) {
		profile_destroy(base);
		return NULL;
	}
	if (!options->input)
		warn_of_hidden_details(request.path, details, &options->query);
	return base;
}
