/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lays out the lines of the text report.  It also carries the breakdown and the findings that are being
 * printed. */
#pragma once

#include <stdio.h>

#include "analysis/findings.h"

#define PRINTER_ANY_LINES SIZE_MAX

/* Separates the frames of a stack.  A long line is broken here if it can be. */
#define CALLED_BY " < "

struct printer {
	FILE *out;
	size_t width;
	struct query *query;
	const struct profile *profile;
	struct breakdown breakdown;
	struct findings findings;
	struct wording *wording;
	bool suggested_wakers;
};

void printer_init(struct printer *printer, FILE *out, struct query *query);
void printer_deinit(struct printer *printer);

/* Every text that these functions return lasts as long as the printer. */
#define printer_format(printer, ...) wording_format((printer)->wording, __VA_ARGS__)

/*
 * Prints `prefix`, and beside it the text, wrapped to at most `most_lines` lines.  The text must be safe to
 * print, unless `most_lines` is 1.
 */
void printer_wrap(struct printer *printer, const char *prefix, size_t most_lines, const char *text);

#define printer_wrapf(printer, prefix, most_lines, ...) \
	printer_wrap(printer, prefix, most_lines, printer_format(printer, __VA_ARGS__))

/* printer_wrap with the prefix "  12.5%   250 ms  ". */
void printer_share_row(struct printer *printer, int64_t us, int64_t whole_us, size_t most_lines,
		       const char *text);

/* Prints an empty line and a section's heading.  `legend` says how to read the section. */
void printer_heading(struct printer *printer, const char *title, const char *legend);

/* The text, cut or padded to the width. */
const char *printer_cell(struct printer *printer, const char *text, size_t width);
