/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/profile_file.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/input.h"
#include "cli/input_sum.h"
#include "cli/message.h"
#include "profile/run_labels.h"

/* Every output shows the title, so none can be taken for the whole recording. */
static void mark_excerpt(struct profile *profile, int64_t from_us)
{
	AUTO_FREE char *title = xasprintf(
		"%s, excerpt from %s to %s", profile_string(profile, profile->summary.title),
		text_duration(from_us).text, text_duration(from_us + profile->summary.duration_us).text);

	profile->summary.title = profile_add_string(profile, title);
}

static bool read_file(const struct options *options, const char *path, struct profile *profile,
		      struct query_options *details, struct error *error)
{
	struct infile *file = infile_open(path, error);
	bool done = file && input_read(options, file, profile, details, error);

	infile_destroy(file);
	return done;
}

static void add_labels(const struct options *options, struct profile *profile)
{
	struct run_labels labels;

	run_labels_of(&labels, profile, 0);
	array_each(label, &options->labels)
		if (!run_labels_parse(&labels, *label))
			message(MESSAGE_NORMAL, "the profile has too many labels to take %s", *label);
	profile->summary.labels = run_labels_intern(&labels, profile);
}

static void show_common_details(struct query_options *shown, const struct query_options *a,
				const struct query_options *b)
{
	shown->lines |= a->lines && b->lines;
	shown->waits |= a->waits && b->waits;
	shown->blame |= a->blame && b->blame;
	shown->wakers |= a->wakers && b->wakers;
	shown->kernel |= a->kernel && b->kernel;
}

static void warn_of_hidden_details(const char *path, const struct query_options *details,
				   const struct query_options *shown)
{
	AUTO_FREE char *missing =
		xasprintf("%s%s%s%s%s", details->lines && !shown->lines ? " --lines" : "",
			  details->waits && !shown->waits && !shown->blame ? " --waits" : "",
			  details->blame && !shown->blame ? " --blame" : "",
			  details->wakers && !shown->wakers ? " --wakers" : "",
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

	if (options->inputs.count > 1 ?
		    !input_sum_read(options, profile, &details, error) :
		    !read_file(options, options->inputs.items[0], profile, &details, error))
		return false;
	if (options->from_ns || options->to_ns)
		mark_excerpt(profile, options->from_ns / NS_PER_US);
	add_labels(options, profile);
	if (profile->summary.timeless && (shown->frames == FRAMES_SCRIPT || shown->group == GROUP_RUNTIME))
		message(MESSAGE_NORMAL,
			"--frames script and --group runtime need a recording: they change nothing here");
	/* A detail that only one side has would make all of its stacks look new. */
	show_common_details(shown, &details, options->diff_base ? base_details : &details);
	if (options->diff_base) {
		warn_of_hidden_details(options->diff_base, base_details, shown);
		warn_of_hidden_details(options->inputs.count > 1 ? "-i" : options->inputs.items[0], &details,
				       shown);
	}
	return true;
}

bool profile_file_read_base(const struct options *options, struct profile *base,
			    struct query_options *details, struct error *error)
{
	struct options whole = *options;

	whole.from_ns = whole.to_ns = 0;
	whole.output.fail_on = (struct conditions){ 0 };
	if (!read_file(&whole, options->diff_base, base, details, error))
		return false;
	if (!options->inputs.count)
		warn_of_hidden_details(options->diff_base, details, &options->query);
	return true;
}
