/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What each thread did when, in bounded memory.
 *
 * The timeline is exact until it has TIMELINE_SLICE_LIMIT slices.  Then time is cut into buckets, whose
 * length, the resolution, doubles as the run goes on.  Within a bucket, a thread's short slices of one
 * activity are joined.  Their order is then lost, but every total stays true.
 */
#pragma once

#include "profile/profile.h"

enum { TIMELINE_SLICE_LIMIT = 1 << 20 };

/* One wait, or one unbroken stretch of running at one stack. */
struct slice {
	int64_t start_us, length_us;
	int64_t weight_us; /* equals the length, except under THREAD_TASKS */
	activity_id activity;
	uint32_t samples;
	bool same_wait; /* it carries on the wait of the slice before, with another cause */
};

/* Listens to the profile from now on. */
struct timeline *timeline_create(struct profile *profile);

/* Call it before the profile goes.  Accepts NULL. */
void timeline_destroy(struct timeline *timeline);

/* Lowers the limit, so that a test can reach it. */
void timeline_set_limit(struct timeline *timeline, size_t slices);

/*
 * A thread's slices, by their start, unfiltered: ask query_keeps.  They may leave gaps, and overlap
 * only if profile_thread_overlaps.  The array lasts until the next span.
 */
const struct slice *timeline_slices(const struct timeline *timeline, thread_id thread, size_t *count);

/* The length of a bucket, or 0 while the timeline is exact.  An output that shows order should state it. */
int64_t timeline_resolution_us(const struct timeline *timeline);

/* The part of the slice's weight that falls in a range.  Adjacent ranges add up exactly. */
int64_t slice_weight_within(const struct slice *slice, int64_t from_us, int64_t to_us);
