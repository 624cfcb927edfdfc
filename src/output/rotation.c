/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/rotation.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "output/sink.h"
#include "profile/window.h"

/* The files of one -o. */
struct series {
	const struct format *format;
	const char *pattern;
	char *last_name; /* as the pattern gave it */
	unsigned repeats;
};

struct period {
	int64_t from_us, to_us;
	struct profile *profile;
	struct window *window;
	struct sinks *sinks;
	bool named;
};

struct rotation {
	const struct options *options;
	struct profile *profile;
	const struct profile *base;
	ARRAY(struct series) series;
	ARRAY(struct period) open; /* oldest first */
	int64_t covered_us;	   /* the end of the newest period */
	struct summary counted;	   /* the figures that the periods have had their shares of */
};

static void add_period(struct rotation *periods)
{
	const struct options *options = periods->options;
	struct period period = { .from_us = periods->covered_us, .profile = profile_create() };

	period.to_us = period.from_us + MAX(options->every_ns / NS_PER_US, 1);
	/* A run overshoots -d by a moment, which deserves no file of its own. */
	if (options->duration_ns && period.to_us >= options->duration_ns / NS_PER_US)
		period.to_us = INT64_MAX;
	period.profile->min_wait_us = periods->profile->min_wait_us;
	period.window = window_create(periods->profile, period.profile, period.from_us, period.to_us);
	period.sinks = sinks_create(options, period.profile, periods->base);
	array_each(series, &periods->series)
		sinks_add(period.sinks, series->format, NULL);
	array_push(&periods->open, period);
	periods->covered_us = period.to_us;
}

static void drop_oldest(struct rotation *periods)
{
	struct period *period = periods->open.items;

	sinks_destroy(period->sinks);
	window_destroy(period->window);
	profile_destroy(period->profile);
	memmove(period, period + 1, --periods->open.count * sizeof(*period));
}

static void cover(struct rotation *periods, int64_t end_us)
{
	while (periods->covered_us < end_us || !periods->open.count)
		add_period(periods);
}

static void hear(void *context, const struct span *span)
{
	struct rotation *periods = context;

	cover(periods, span->start_us + MAX(span->length_us, 1));
	array_each(period, &periods->open)
		window_add_span(period->window, span, period == periods->open.items);
}

struct rotation *rotation_create(const struct options *options, struct profile *profile,
				 const struct profile *base)
{
	struct rotation *periods = xmalloc(sizeof(*periods));

	*periods = (struct rotation){ .options = options, .profile = profile, .base = base };
	profile_listen(profile, (struct profile_listener){ .on_span = hear, .context = periods });
	return periods;
}

void rotation_destroy(struct rotation *periods)
{
	if (!periods)
		return;
	profile_unlisten(periods->profile, periods);
	while (periods->open.count)
		drop_oldest(periods);
	array_deinit(&periods->open);
	array_each(series, &periods->series)
		free(series->last_name);
	array_deinit(&periods->series);
	free(periods);
}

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

/* Nobody can make directories ahead that are named by the time.  Opening the file reports any failure. */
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

bool rotation_add(struct rotation *periods, const struct format *format, const char *pattern,
		  struct error *error)
{
	AUTO_FREE char *name = expand(pattern, clock_read_ns(CLOCK_REALTIME) / NS_PER_US);

	if (!*name || strcmp(name, pattern) == 0)
		return error_set(
			error,
			"--every needs the time in each file's name, as in -o 'wprof-%%Y%%m%%d-%%H%%M%%S%s'",
			format->endings[0]);
	make_directories(pattern, name);

	struct atomic_file *file = atomic_file_open(name, error);

	if (!file)
		return false;
	atomic_file_destroy(file);
	array_push(&periods->series, (struct series){ .format = format, .pattern = pattern });
	return true;
}

/* A pattern too coarse to tell two periods apart must not make one overwrite the other: a.svg, a_2.svg. */
static char *next_name(struct series *series, int64_t unix_us)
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

static bool name_files(struct rotation *periods, struct period *period, struct error *error)
{
	struct error later;
	bool done = true;

	for (size_t i = 0; i < periods->series.count && !period->named; i++) {
		AUTO_FREE char *name =
			next_name(&periods->series.items[i], period->profile->summary.start_unix_us);
		struct atomic_file *file = atomic_file_open(name, done ? error : &later);

		sinks_set_file(period->sinks, i, file);
		done &= file != NULL;
	}
	period->named = true;
	return done;
}

static void share_figures(struct rotation *periods)
{
	cover(periods, periods->profile->summary.duration_us);
	array_each(period, &periods->open)
		window_update(period->window, &periods->counted);
	periods->counted = periods->profile->summary;
}

static bool write_oldest(struct rotation *periods, struct error *error)
{
	struct error later;
	bool done = name_files(periods, periods->open.items, error);

	done &= sinks_finish(periods->open.items->sinks, done ? error : &later);
	drop_oldest(periods);
	return done;
}

bool rotation_advance(struct rotation *periods, int64_t settled_us, struct error *error)
{
	share_figures(periods);
	/* --min-wait holds spans back for that long. */
	while (periods->open.count > 1 &&
	       periods->open.items->to_us <= settled_us - periods->profile->min_wait_us)
		if (!write_oldest(periods, error))
			return false;
	array_each(period, &periods->open)
		if (!name_files(periods, period, error) || !sinks_advance(period->sinks, error))
			return false;
	return true;
}

bool rotation_finish(struct rotation *periods, struct error *error)
{
	struct error later;
	bool done = true;

	share_figures(periods);
	while (periods->open.count)
		done &= write_oldest(periods, done ? error : &later);
	return done;
}
