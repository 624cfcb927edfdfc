/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/format.h"

#include <string.h>

/* The first ending that matches counts, so ".json" comes after ".trace.json". */
const struct format *const formats[] = {
	&format_text,	    &format_folded, &format_svg,  &format_html,	     &format_pprof,
	&format_speedscope, &format_trace,  &format_json, &format_recording, NULL,
};

const struct format *format_by_name(const char *name)
{
	for (const struct format *const *format = formats; *format; format++)
		if (strcmp((*format)->name, name) == 0)
			return *format;
	return NULL;
}

size_t format_ending_length(const struct format *format, const char *path)
{
	size_t length = strlen(path);

	for (size_t i = 0; i < COUNT_OF(format->endings) && format->endings[i]; i++) {
		size_t ending = strlen(format->endings[i]);

		if (length >= ending && strcasecmp(path + length - ending, format->endings[i]) == 0)
			return ending;
	}
	return 0;
}

const struct format *format_by_ending(const char *path)
{
	for (const struct format *const *format = formats; *format; format++)
		if (format_ending_length(*format, path))
			return *format;
	return NULL;
}
