/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Text for people: untrusted bytes made safe, widths on a terminal, readable
 * figures, and globs.  All text is UTF-8, whatever the user's locale.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/alloc.h"

/*
 * Reads the first character of a text that is not empty, and returns its length.  A stray byte, a control
 * (C0, DEL, C1), a line separator and a bidirectional control each read as '?'.
 */
size_t text_decode(const char *text, uint32_t *character);

/* Writes at most four bytes, and returns their end.  A lone surrogate stays invalid. */
char *text_encode(char *out, uint32_t character);

/* Converts as much as fits in `size` bytes, and terminates it.  A NUL becomes a question mark. */
void text_from_utf16(const uint16_t *units, size_t count, char *text, size_t size);

/* Rewrites the text as text_decode reads it, which never makes it longer. */
void text_make_safe(char *text);

/* Widths in columns of a terminal.  A character takes 0, 1 or 2. */
size_t text_character_width(uint32_t character);
size_t text_width(const char *text);

/* The length in bytes of the longest start of the text that fits in `width` columns. */
size_t text_fit(const char *text, size_t width);

enum text_cut { TEXT_CUT_END, TEXT_CUT_MIDDLE, TEXT_CUT_START };

/* A safe copy of at most `width` columns, with "..." for what was cut.  The caller frees it. */
char *text_shorten(const char *text, size_t width, enum text_cut cut) NEVER_NULL;

/* A formatted number, returned by value to serve as an argument: printf("%s", text_count(n).text). */
struct text_figure {
	char text[48];
};

/* "0", "850 us", "12.3 ms", "1.25 s", "5m 07s", "2h 05m", "41d 16h": 7 columns, but for a sign or years. */
struct text_figure text_duration(int64_t us);

/* "1,234,567" */
struct text_figure text_count(int64_t count);

/* "1 thread", "2 processes" */
struct text_figure text_counted(int64_t count, const char *noun);

/* "12.3%".  "0%" and "100%" are exact: values near them are shown as "<0.1%" and "99.9%". */
struct text_figure text_percent(int64_t part, int64_t whole);

/* "" or "s" */
static inline const char *text_plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether all of the text matches.  Only * (any characters) and ? (one character) are special. */
bool text_glob(const char *glob, const char *text);
