/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/output_list.h"

#include <string.h>
#include <unistd.h>

bool output_list_refuse_ending(const char *path, const char *alternative, struct error *error)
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
	outputs->show_labels |= format->shows_labels;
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
		return output_list_refuse_ending(path, "name a format with -f, or ", error);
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

bool output_list_add_all(struct outputs *outputs, struct error *error)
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
