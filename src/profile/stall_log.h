/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Joins spans into single waits and into turns, and keeps the longest few of each site for
 * analysis/stalls.c.
 *
 * A turn is one pass of a thread's loop: it begins when the thread leaves its usual wait or any long one,
 * and ends at the next such wait.  The brief waits in between are part of it.  A thread that is running as
 * the profile begins is in a turn of the loop whose wait it comes to first.
 */
#pragma once

#include "profile/profile.h"

enum { STALLS_PER_SITE = 3, STRETCH_SAMPLES = 16, STRETCH_BUCKETS = 32 };

/* One wait or one turn. */
struct stretch {
	thread_id thread;
	int64_t end_us, length_us;
	bool from_start; /* a turn that was under way when the profile began */

	/* What the thread did at equal steps of time. */
	activity_id samples[STRETCH_SAMPLES];
	uint32_t sample_count;
	int64_t sampled_us, step_us;
};

/* All the waits at one site, or all the turns that followed them, as far as they have ended. */
struct stretch_series {
	uint32_t buckets[STRETCH_BUCKETS];	 /* how many were shorter than 2^index microseconds */
	struct stretch longest[STALLS_PER_SITE]; /* longest first */
};

struct stall_site {
	string_id thread_name;
	stack_id stack;
	uint32_t state;
	string_id call;

	activity_id latest; /* of its waits */
	struct stretch_series waits, turns;
};

/* A thread's wait and turn as of its latest span. */
struct open_stretches {
	struct stretch wait, turn;
	struct stall_site *wait_site, *turn_site; /* NULL if there is no such stretch */
	int64_t turn_before_wait_us;		  /* the turn's length when the wait began */

	/* The usual wait, by a majority vote on time: */
	struct stall_site *usual_site;
	int64_t usual_lead_us;

	int64_t end_us; /* of the latest span */
};

struct stall_log {
	struct table site_keys;
	ARRAY(struct stall_site *) sites;
	ARRAY(struct open_stretches) open; /* by thread id */
};

struct stall_log *stall_log_create(void);
void stall_log_destroy(struct stall_log *log);
void stall_log_add(struct stall_log *log, const struct profile *profile, const struct span *span);

/* How many of the series lasted at least this long, when it is rounded down to a power of two. */
uint64_t stall_log_count(const struct stretch_series *series, int64_t least_us);

/* A power of two that at least half of the series were shorter than; 0 if it is empty. */
int64_t stall_log_usual_us(const struct stretch_series *series);
