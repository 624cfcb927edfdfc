/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/caption.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "base/clock.h"
#include "base/text.h"

#define DOT " \u00b7 "

/* Adds a part to a text on the heap, after the separator unless it is the first. */
PRINTF_LIKE(3) static void append(char **text, const char *separator, const char *format, ...)
{
	AUTO_FREE char *old = *text;
	char part[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(part, sizeof(part), format, arguments);
	va_end(arguments);
	*text = xasprintf("%s%s%s", old, *old ? separator : "", part);
}

const char *caption_title(struct query *query)
{
	const struct profile *profile = query_profile(query);

	return profile->summary.title ? profile_string(profile, profile->summary.title) :
					"Wall-clock profile";
}

static void append_globs(char **text, const char *option, const glob_list *globs)
{
	array_each(glob, globs)
		append(text, " ", "%s '%s'", option, *glob);
}

char *caption_filters(const struct query *query)
{
	const struct query_options *options = query_options(query);
	int64_t min_wait_us = profile_min_wait_us(query_profile(query));
	AUTO_FREE char *text = xstrdup("");

	if (options->on_cpu != options->off_cpu)
		append(&text, " ", options->on_cpu ? "--on-cpu" : "--off-cpu");
	if (options->no_idle)
		append(&text, " ", "--no-idle");
	if (min_wait_us)
		append(&text, " ", "--min-wait %s", text_duration(min_wait_us).text);
	append_globs(&text, "--thread", &options->threads);
	append_globs(&text, "--focus", &options->focus);
	append_globs(&text, "--ignore", &options->ignore);
	append_globs(&text, "--scope", &options->scope);
	return xasprintf("%s%s", *text ? "filtered by " : "", text);
}

static void append_start(char **text, const char *separator, const struct summary *summary)
{
	time_t start = summary->start_unix_us / US_PER_S;
	struct tm fields;
	char date[64];

	if (start && gmtime_r(&start, &fields) && strftime(date, sizeof(date), "%F %T UTC", &fields))
		append(text, separator, "%s", date);
}

static void append_run(char **text, const struct summary *summary)
{
	append_start(text, DOT, summary);
	if (summary->duration_us)
		append(text, DOT, "%s", text_duration(summary->duration_us).text);
	if (summary->duration_us && summary->rate_hz)
		append(text, " ", "at %" PRId64 " Hz", summary->rate_hz);
	if (summary->threads)
		append(text, DOT, "%s", text_counted(summary->threads, "thread").text);
}

static void append_base(char **text, const struct format_input *input)
{
	int64_t thousandths = llround(1000 * input->base_scale);

	append(text, DOT, "compared with %s", caption_title(input->base));
	append_start(text, " of ", &query_profile(input->base)->summary);
	if (thousandths != 1000)
		append(text, ", ", "scaled by %" PRId64 ".%03" PRId64, thousandths / 1000,
		       thousandths % 1000);
}

char *caption_details(const struct format_input *input)
{
	AUTO_FREE char *filters = caption_filters(input->query);
	char *text = xstrdup("wall-clock time");

	append_run(&text, &query_profile(input->query)->summary);
	if (input->base)
		append_base(&text, input);
	if (*filters)
		append(&text, DOT, "%s", filters);
	return text;
}
