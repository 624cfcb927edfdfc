/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/file_series.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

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

/* A pattern too coarse to tell two periods apart must not make one overwrite the other: a.svg, a_2.svg. */
static char *next_name(struct file_series *series, int64_t unix_us)
{
	char *name = expand(series->pattern, unix_us);

	series->repeats = series->last_name && strcmp(name, series->last_name) == 0 ? series->repeats + 1 : 0;
	free(series->last_name);
	series->last_name = name;
	make_directories(series->pattern, name);
	if (!series->repeats)
		return xstrdup(name);

	int stem = (int)(strlen(name) - format_ending_length(series->format, name));

	return xasprintf("%.*s_%u%s", stem, name, series->repeats + 1, name + stem);
}

struct atomic_file *file_series_open_next(struct file_series *series, int64_t unix_us, struct error *error)
{
	AUTO_FREE char *name = next_name(series, unix_us);

	return atomic_file_open(name, error);
}

void file_series_deinit(struct file_series *series)
{
	free(series->last_name);
}
