/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/period.h"

#include "base/alloc.h"
#include "formats/recording_writer.h"
#include "profile/timeline.h"
#include "profile/window.h"

struct period *period_create_whole(struct profile *run)
{
	struct period period = { .profile = run, .end_us = INT64_MAX, .references = 1 };

	return xmemdup(&period, sizeof(period));
}

struct period *period_create(const struct profile *run, int64_t start_us, int64_t end_us)
{
	struct period *period = period_create_whole(profile_create());

	period->profile->min_wait_us = run->min_wait_us;
	period->window = window_create(run, period->profile, start_us, end_us);
	period->start_us = start_us;
	period->end_us = end_us;
	return period;
}

void period_prepare(struct period *period, const struct format *format)
{
	if (format == &format_recording)
		period->recording = period->recording ?: recording_writer_create(period->profile);
	else if (format->wants_timeline)
		period->timeline = period->timeline ?: timeline_create(period->profile);
}

struct period *period_hold(struct period *period)
{
	atomic_fetch_add(&period->references, 1);
	return period;
}

void period_release(struct period *period)
{
	if (atomic_fetch_sub(&period->references, 1) > 1)
		return;
	recording_writer_destroy(period->recording);
	timeline_destroy(period->timeline);
	if (period->window) {
		window_destroy(period->window);
		profile_destroy(period->profile);
	}
	free(period);
}

static double ratio(int64_t now, int64_t before)
{
	return now > 0 && before > 0 ? (double)now / (double)before : 1;
}

static double base_scale(enum diff_scale scale, struct query *query, struct query *base)
{
	switch (scale) {
	case DIFF_SCALE_DURATION:
		return ratio(query_profile(query)->summary.duration_us,
			     query_profile(base)->summary.duration_us);
	case DIFF_SCALE_TOTAL:
		return ratio(query_total_us(query), query_total_us(base));
	default:
		return 1;
	}
}

bool period_write(const struct period *period, const struct format *format, const struct period_view *view,
		  FILE *out, struct error *error)
{
	struct query_options options = *view->query;
	/* A file of totals has neither runtimes' names for threads, nor their frames marked. */
	bool compares_totals =
		view->base && (view->base->summary.timeless || period->profile->summary.timeless);

	options.for_people = format->for_people && !compares_totals;
	/* In a comparison, a link that only one run had to guess would look like a change. */
	options.mark_guesses = (format == &format_html || format == &format_svg) && !view->base;

	struct format_input input = {
		.query = query_create(period->profile, &options),
		.timeline = period->profile->summary.timeless ? NULL : period->timeline,
		.us_per_unit = view->us_per_unit,
		.base_scale = 1,
	};

	if (view->base && format->compares) {
		input.base = query_create(view->base, &options);
		input.base_scale = base_scale(view->diff_scale, input.query, input.base);
	}

	bool done = format->write(out, &input, error);

	query_destroy(input.base);
	query_destroy(input.query);
	return done;
}

bool period_render(const struct period *period, const struct format *format, const struct period_view *view,
		   char **bytes, size_t *size, struct error *error)
{
	FILE *out = open_memstream(bytes, size);

	if (!out)
		return error_errno(error, "cannot write the profile");

	bool done = period_write(period, format, view, out, error);

	if (fclose(out) != 0)
		done = error_errno(error, "cannot write the profile");
	if (!done) {
		free(*bytes);
		*bytes = NULL;
	}
	return done;
}
