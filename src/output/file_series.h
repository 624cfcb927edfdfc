/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The files of one -o under --every, named by a strftime pattern. */
#pragma once

#include <sys/stat.h>

#include "formats/format.h"
#include "output/atomic_file.h"

struct written_file {
	char *path;
	struct stat status;
};

struct file_series {
	const struct format *format;
	const char *pattern;
	size_t keep; /* how many files to keep; 0 for all */

	char *last_name; /* as the pattern gave it */
	unsigned repeats;
	int64_t last_unix_us;
	char *path;			    /* of the latest file */
	ARRAY(struct written_file) written; /* under `keep`, oldest first */
};

/* Checks that the pattern holds a time, and that files can be written by it. */
bool file_series_check(const struct format *format, const char *pattern, struct error *error);

/* The file for a period that begins at this time. */
struct atomic_file *file_series_open_next(struct file_series *series, int64_t unix_us, struct error *error);

/* Call it when that file is complete.  Deletes the oldest ones past `keep`, unless they have changed since.
 */
void file_series_count_written(struct file_series *series);

void file_series_deinit(struct file_series *series);
