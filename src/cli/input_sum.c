/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/input_sum.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/message.h"
#include "formats/recording_reader.h"
#include "profile/merge.h"
#include "profile/window.h"

struct input_part {
	const char *path;
	size_t position;     /* on the command line */
	struct infile *file; /* stays open only if it cannot be opened again */
	bool timeless;
	int64_t start_unix_us;
	char *labels;
};

typedef ARRAY(struct input_part) input_parts;

static bool read_head(struct input_part *part, struct error *error)
{
	size_t count;
	const char *bytes = infile_peek(part->file, 16, &count, error);

	part->timeless = true;
	if (!bytes || !recording_recognise(bytes, count))
		return bytes;

	struct profile *head = profile_create();

	head->forward_only = true;

	bool done = recording_read_head(part->file, head, error);

	part->timeless = head->summary.timeless;
	part->start_unix_us = head->summary.start_unix_us;
	part->labels = xstrdup(profile_string(head, head->summary.labels));
	profile_destroy(head);
	return done;
}

/* The files are merged in the order of their starts, and there may be more of them than of descriptors. */
static bool survey(struct input_part *part, struct error *error)
{
	struct stat status;
	bool reopens =
		strcmp(part->path, "-") != 0 && stat(part->path, &status) == 0 && S_ISREG(status.st_mode);

	part->file = infile_open(part->path, error);
	if (!part->file)
		return false;
	if (!reopens)
		infile_hold(part->file);

	bool done = read_head(part, error);

	if (reopens) {
		infile_destroy(part->file);
		part->file = NULL;
	} else {
		infile_rewind(part->file);
	}
	return done;
}

static int compare_parts(const void *left, const void *right)
{
	const struct input_part *a = left, *b = right;

	return COMPARE(a->start_unix_us, b->start_unix_us) ?: COMPARE(a->position, b->position);
}

static bool read_part(const struct options *options, struct input_part *part, struct profile_merge *merge,
		      struct query_options *details, struct error *error)
{
	struct infile *file = part->file ?: infile_open(part->path, error);

	if (!file)
		return false;
	part->file = NULL;

	bool done = input_read(options, file, merge_begin_part(merge, part->start_unix_us, part->labels),
			       details, error);

	if (!merge_end_part(merge) && done)
		done = error_set(error,
				 "with %s, the times add up to more than 285 years, which is the limit",
				 infile_name(file));
	infile_destroy(file);
	return done;
}

static bool merge_parts(const struct options *options, input_parts *parts, struct profile *sum,
			struct query_options *details, struct error *error)
{
	struct options whole = *options;
	bool timeless = false, done = true;

	whole.from_ns = whole.to_ns = 0;
	array_each(part, parts) {
		timeless |= part->timeless;
		if (part->timeless && (options->from_ns || options->to_ns))
			return error_set(error, "%s has no times: --from and --to need recordings",
					 part->path);
	}
	if (timeless && options->output.view.diff_scale == DIFF_SCALE_DURATION)
		return error_set(error, "only a sum of recordings has a duration: use --diff-scale total");

	struct profile_merge *merge = merge_create(sum, timeless);

	array_each(label, &options->labels)
		merge_add_label(merge, *label);
	array_sort(parts, compare_parts);
	array_each(part, parts)
		done = done && read_part(&whole, part, merge, details, error);
	merge_finish(merge);
	return done;
}

static bool merge_excerpt(const struct options *options, input_parts *parts, struct profile *profile,
			  struct query_options *details, struct error *error)
{
	int64_t from_us = options->from_ns / NS_PER_US;
	struct profile *sum = profile_create();
	struct window *window = window_create_listening(
		sum, profile, from_us, options->to_ns ? options->to_ns / NS_PER_US : INT64_MAX);
	bool done = merge_parts(options, parts, sum, details, error);

	window_update(window, &(struct summary){ 0 });
	if (done && from_us >= MAX(sum->summary.duration_us, 1))
		done = error_set(error, "the files last %s together: choose an earlier --from",
				 text_duration(sum->summary.duration_us).text);
	window_destroy(window);
	profile_destroy(sum);
	return done;
}

static void print_notes(const struct profile *profile)
{
	static const char *const about_sum[] = { MERGE_GAPS_NOTE, MERGE_TIMELESS_NOTE, MERGE_OVERLAP_NOTE,
						 NULL };

	array_each(note, &profile->summary.notes)
		if (glob_any(about_sum, profile_string(profile, *note)))
			message(MESSAGE_NORMAL, "%s", profile_string(profile, *note));
}

bool input_sum_read(const struct options *options, struct profile *profile, struct query_options *details,
		    struct error *error)
{
	input_parts parts = { 0 };
	bool done = true;

	for (size_t i = 0; done && i < options->inputs.count; i++) {
		array_push(&parts, (struct input_part){ options->inputs.items[i], i });
		done = survey(array_last(&parts), error);
	}
	if (done && (options->from_ns || options->to_ns))
		done = merge_excerpt(options, &parts, profile, details, error);
	else if (done)
		done = merge_parts(options, &parts, profile, details, error);
	if (done)
		print_notes(profile);
	array_each(part, &parts) {
		infile_destroy(part->file);
		free(part->labels);
	}
	array_deinit(&parts);
	return done;
}
