/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A period is what goes into one file: the whole run or, with --every, a stretch of it that is copied
 * into a profile of its own.  The thread that writes the run's profile fills it.  Once it is complete
 * nothing changes it, so the sinks' threads read it without a lock.
 */
#pragma once

#include <stdatomic.h>

#include "formats/format.h"

enum diff_scale { DIFF_SCALE_NONE, DIFF_SCALE_DURATION, DIFF_SCALE_TOTAL };

/* What the formats are to show. */
struct period_view {
	const struct query_options *query;
	int64_t us_per_unit;	    /* what a folded value counts */
	const struct profile *base; /* of --diff, or NULL */
	enum diff_scale diff_scale;
};

struct period {
	struct profile *profile;
	struct window *window;	   /* copies from the run's profile; NULL if `profile` is the run's own */
	int64_t start_us, end_us;  /* in the run's time */
	struct timeline *timeline; /* NULL unless a format needs it */
	struct recording_writer *recording; /* NULL unless it is being recorded */
	atomic_uint references;
};

/* Both give the caller the one reference, and borrow the run's profile. */
struct period *period_create_whole(struct profile *run);
struct period *period_create(const struct profile *run, int64_t start_us, int64_t end_us);

/* Keeps from now on what it takes to write this format. */
void period_prepare(struct period *period, const struct format *format);

/* These take and drop a reference.  Any thread may call them. */
struct period *period_hold(struct period *period);
void period_release(struct period *period);

/* The caller checks `out` for errors. */
bool period_write(const struct period *period, const struct format *format, const struct period_view *view,
		  FILE *out, struct error *error);

/* The same into memory, which the caller frees if this succeeds. */
bool period_render(const struct period *period, const struct format *format, const struct period_view *view,
		   char **bytes, size_t *size, struct error *error);
