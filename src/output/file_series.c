/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/file_series.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

/* The caller frees the name.  It is empty if it would be too long. */
static char *expand(const char *pattern, int64_t unix_us)
{
	/* The pattern is the user's, so the compiler cannot check it. */
	size_t (*format_time)(char *, size_t, const char *, const struct tm *) = strftime;
	time_t seconds = unix_us / US_PER_S;
	char name[PATH_MAX];
	struct tm time = { 0 };

	localtime_r(&seconds, &time);
	return xstrdup(format_time(name, sizeof(name), pattern, &time) ? name : "");
}

/* Directories named by the time cannot be made in advance.  Opening the file reports any failure. */
static void make_directories(const char *pattern, char *name)
{
	if (!strchr(strchrnul(pattern, '%'), '/'))
		return;
	for (char *slash = name; (slash = strchr(slash, '/')); slash++) {
		*slash = '\0';
		mkdir(name, 0777);
		*slash = '/';
	}
}

bool file_series_check(const struct format *format, const char *pattern, struct error *error)
{
	AUTO_FREE char *name = expand(pattern, clock_read_ns(CLOCK_REALTIME) / NS_PER_US);

	if (!*name || strcmp(name, pattern) == 0)
		return error_set(
			error,
			"--every needs the time in each file's name, as in -o 'wprof-%%Y%%m%%d-%%H%%M%%S%s'",
			format->endings[0]);
	make_directories(pattern, name);

	struct atomic_file *file = atomic_file_open(name, error);
	bool writable = file;

	atomic_file_destroy(file);
	return writable;
}

static char *numbered(const struct file_series *series, const char *name, unsigned repeats)
{
	int stem = (int)(strlen(name) - format_ending_length(series->format, name));

	return repeats ? xasprintf("%.*s_%u%s", stem, name, repeats + 1, name + stem) : xstrdup(name);
}

/* A pattern too coarse to tell two periods apart must not make one overwrite the other: a.svg, a_2.svg. */
static char *next_name(struct file_series *series, int64_t unix_us)
{
	char *name = expand(series->pattern, unix_us);

	series->repeats = series->last_name && strcmp(name, series->last_name) == 0 ? series->repeats + 1 : 0;
	free(series->last_name);
	series->last_name = name;
	series->last_unix_us = unix_us;
	return numbered(series, name, series->repeats);
}

/* For a period that --keep-if has kept after a later one, and whose name may have been used before that. */
static char *unused_name(const struct file_series *series, int64_t unix_us)
{
	AUTO_FREE char *name = expand(series->pattern, unix_us);

	for (unsigned repeats = 0;; repeats++) {
		char *path = numbered(series, name, repeats);

		if (access(path, F_OK) != 0)
			return path;
		free(path);
	}
}

static bool has_last_name(const struct file_series *series, int64_t unix_us)
{
	AUTO_FREE char *name = expand(series->pattern, unix_us);

	return strcmp(name, series->last_name) == 0;
}

struct atomic_file *file_series_open_next(struct file_series *series, int64_t unix_us, struct error *error)
{
	bool late = unix_us < series->last_unix_us && !has_last_name(series, unix_us);

	free(series->path);
	series->path = late ? unused_name(series, unix_us) : next_name(series, unix_us);
	make_directories(series->pattern, series->path);
	return atomic_file_open(series->path, error);
}

static bool is_unchanged(const struct written_file *file)
{
	const struct stat *then = &file->status;
	struct stat now;

	return lstat(file->path, &now) == 0 && now.st_dev == then->st_dev && now.st_ino == then->st_ino &&
	       now.st_mtim.tv_sec == then->st_mtim.tv_sec && now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static void forget(struct file_series *series, struct written_file *file)
{
	free(file->path);
	array_remove(&series->written, (size_t)(file - series->written.items), 1);
}

void file_series_count_written(struct file_series *series)
{
	struct stat status;

	if (!series->keep || lstat(series->path, &status) != 0 || !S_ISREG(status.st_mode))
		return;
	/* A pattern without the date comes round to the same name again. */
	for (size_t i = series->written.count; i-- > 0;)
		if (strcmp(series->written.items[i].path, series->path) == 0)
			forget(series, &series->written.items[i]);
	array_push(&series->written, (struct written_file){ xstrdup(series->path), status });
	if (series->written.count <= series->keep)
		return;
	if (is_unchanged(series->written.items))
		unlink(series->written.items->path);
	forget(series, series->written.items);
}

void file_series_deinit(struct file_series *series)
{
	array_each(file, &series->written)
		free(file->path);
	array_deinit(&series->written);
	free(series->path);
	free(series->last_name);
}
