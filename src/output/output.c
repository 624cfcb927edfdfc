/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "cli/message.h"
#include "cli/profile_file.h"
#include "cli/run_summary.h"
#include "formats/dump.h"
#include "output/rotation.h"
#include "output/sink.h"

struct outputs {
	const struct options *options;
	struct profile *profile;
	struct profile *base; /* --diff */
	struct query_options base_details;
	struct sinks *sinks;
	struct rotation *periods; /* --every */
	bool use_stdout, want_waits, compared;
};

static bool refuse_ending(const char *path, const char *alternative, struct error *error)
{
	char endings[256] = "";

	for (const struct format *const *format = formats; *format; format++)
		snprintf(strchr(endings, '\0'), sizeof(endings) - strlen(endings), " %s",
			 (*format)->endings[0]);
	return error_set(error, "%s has no known ending: %suse one of%s", path, alternative, endings);
}

static const struct format *report_format(const struct options *options)
{
	return options->dump ? &format_dump : &format_text;
}

static const struct format *format_for(const struct options *options, const char *path)
{
	if (options->format)
		return options->format;

	const struct format *format = strcmp(path, "-") == 0 ? &format_text : format_by_ending(path);

	return format == &format_text ? report_format(options) : format;
}

static void note_needs(struct outputs *outputs, const struct format *format)
{
	outputs->compared |= format->compares;
	outputs->want_waits |= format == &format_text || format == &format_dump || format->wants_timeline;
}

static bool add_file(struct outputs *outputs, const struct format *format, struct atomic_file *file,
		     struct error *error)
{
	if (!file)
		return false;
	sinks_add(outputs->sinks, format, file);
	return !format->binary || !atomic_file_is_terminal(file) ||
	       error_set(error, "the %s format is binary, and would garble the terminal: add -o FILE%s",
			 format->name, format->endings[0]);
}

static bool add_stdout(struct outputs *outputs, const struct format *format, struct error *error)
{
	if (outputs->use_stdout)
		return error_set(error, "standard output can take only one profile: give -o - once");
	if (outputs->options->stats && strcmp(outputs->options->stats, "-") == 0)
		return error_set(
			error, "standard output cannot take both a profile and --stats: name a file for one");
	outputs->use_stdout = true;
	return add_file(outputs, format, atomic_file_open_standard(STDOUT_FILENO, error), error);
}

static bool add_path(struct outputs *outputs, const char *path, struct error *error)
{
	const struct format *format = format_for(outputs->options, path);

	if (!format)
		return refuse_ending(path, "name a format with -f, or ", error);
	note_needs(outputs, format);
	if (outputs->periods)
		return rotation_add(outputs->periods, format, path, error);
	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
		return add_stdout(outputs, format, error);
	return add_file(outputs, format, atomic_file_open(path, error), error);
}

/* As time(1) does, it keeps out of a launched command's output. */
static bool add_report(struct outputs *outputs, bool live, struct error *error)
{
	const struct format *format = report_format(outputs->options);
	int fd = outputs->options->command && !live ? STDERR_FILENO : STDOUT_FILENO;

	note_needs(outputs, format);
	return add_file(outputs, format, atomic_file_open_standard(fd, error), error);
}

static bool add_all(struct outputs *outputs, bool live, struct error *error)
{
	const struct options *options = outputs->options;
	bool named = options->format || options->outputs.count;

	if (options->every_ns)
		outputs->periods = rotation_create(options, outputs->profile, outputs->base);
	for (size_t i = 0; i < options->outputs.count; i++)
		if (!add_path(outputs, options->outputs.items[i], error))
			return false;
	if (options->format && !options->outputs.count && !add_path(outputs, "-", error))
		return false;
	if ((!named || (live && !outputs->use_stdout)) && !add_report(outputs, live, error))
		return false;
	if (outputs->base && !outputs->compared)
		return error_set(error, "no output that was asked for can show a --diff: "
					"write text, svg, html or folded");
	return true;
}

static bool check_scale(const struct options *options, const struct profile *profile, const char *path,
			struct error *error)
{
	if (options->diff_scale == DIFF_SCALE_DURATION && profile->summary.timeless)
		return error_set(error,
				 "%s holds folded stacks, which have no duration: "
				 "use --diff-scale total, or a recording",
				 path);
	return true;
}

static bool prepare(struct outputs *outputs, bool live, struct error *error)
{
	const struct options *options = outputs->options;

	if (options->diff_base) {
		outputs->base = profile_file_read_base(options, &outputs->base_details, error);
		if (!outputs->base || !check_scale(options, outputs->base, options->diff_base, error))
			return false;
	}
	outputs->sinks = sinks_create(options, outputs->profile, outputs->base);
	return add_all(outputs, live, error);
}

struct outputs *outputs_open(const struct options *options, struct profile *profile, bool live,
			     struct error *error)
{
	struct outputs *outputs = xmalloc(sizeof(*outputs));

	*outputs = (struct outputs){ .options = options,
				     .profile = profile,
				     .want_waits = live || options->query.waits };
	profile->min_wait_us = options->min_wait_ns / NS_PER_US;
	profile->forward_only = options->every_ns && !live;
	if (prepare(outputs, live, error))
		return outputs;
	outputs_destroy(outputs);
	return NULL;
}

void outputs_destroy(struct outputs *outputs)
{
	if (!outputs)
		return;
	rotation_destroy(outputs->periods);
	sinks_destroy(outputs->sinks);
	profile_destroy(outputs->base);
	free(outputs);
}

const struct query_options *outputs_base_details(const struct outputs *outputs)
{
	return &outputs->base_details;
}

bool outputs_use_stdout(const struct outputs *outputs)
{
	return outputs->use_stdout;
}

bool outputs_want_waits(const struct outputs *outputs)
{
	return outputs->want_waits;
}

bool outputs_advance(struct outputs *outputs, int64_t settled_us, struct error *error)
{
	return sinks_advance(outputs->sinks, error) &&
	       (!outputs->periods || rotation_advance(outputs->periods, settled_us, error));
}

/* An empty or a flat profile should not leave the user guessing why. */
static void explain(const struct outputs *outputs)
{
	const struct profile *profile = outputs->profile;
	struct query *query = query_create(profile, &outputs->options->query);

	if (outputs->options->query.scope.count && !query_scope_matches(query))
		message(MESSAGE_NORMAL, "--scope matches no source file and no module: "
					"try the program's name, or build it with -g");
	if (profile->totals.count && !query_total_us(query))
		message(MESSAGE_NORMAL, "the filters keep none of the profile's time");
	if (profile->min_wait_us && !profile->forward_only && !profile->totals.count)
		message(MESSAGE_NORMAL, "no wait lasted as long as --min-wait asks");
	query_destroy(query);
}

/* The reader of a pipe should see its end now, though wprof may go on waiting for a command. */
static void release_stdout(void)
{
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	if (nowhere >= 0 && !isatty(STDOUT_FILENO))
		dup2(nowhere, STDOUT_FILENO);
}

bool outputs_finish(struct outputs *outputs, struct error *error)
{
	struct error later;

	if (!check_scale(outputs->options, outputs->profile, outputs->options->input, error))
		return false;

	bool done = !outputs->periods || rotation_finish(outputs->periods, error);

	done &= sinks_finish(outputs->sinks, done ? error : &later);
	if (outputs->use_stdout && outputs->options->command)
		release_stdout();
	explain(outputs);
	return done;
}

bool outputs_save(const struct options *options, const char *path, struct query *query,
		  const struct timeline *timeline, struct error *error)
{
	const struct format *format = format_by_ending(path);
	struct format_input input = {
		.query = query,
		.timeline = query_profile(query)->summary.timeless ? NULL : timeline,
		.us_per_unit = profile_file_us_per_unit(options),
		.base_scale = 1,
	};
	struct stat status;

	if (!format)
		return refuse_ending(path, "", error);
	/* A FIFO or a device could block the view, or draw over it. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_set(error, "%s is not a regular file: choose another name", path);

	struct atomic_file *file = atomic_file_open(path, error);
	bool done = file && sinks_write(file, format, &input, error);

	atomic_file_destroy(file);
	return done;
}

bool outputs_write_stats(struct atomic_file *file, const struct profile *profile, struct error *error)
{
	FILE *out = atomic_file_begin(file, error);

	if (out)
		run_summary_write_stats(out, profile);
	return out && atomic_file_close(file, error);
}
