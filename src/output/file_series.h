/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The files of one -o under --every, named by a strftime pattern. */
#pragma once

#include "formats/format.h"
#include "output/atomic_file.h"

struct file_series {
	const struct format *format;
	const char *pattern;
	char *last_name; /* as the pattern gave it */
	unsigned repeats;
};

/* Checks that the pattern holds a time, and that files can be written by it. */
bool file_series_check(const struct format *format, const char *pattern, struct error *error);

/* The file for a period that begins at this time.  Call it for the periods in their order. */
struct atomic_file *file_series_open_next(struct file_series *series, int64_t unix_us, struct error *error);

void file_series_deinit(struct file_series *series);
