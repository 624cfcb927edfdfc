/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The longest single waits, and the longest turns: stretches in which a thread did not return to its wait.
 *
 * Both are grouped by their site: a thread name, a stack and a reason.  The list has only a few from each
 * site, and idle ones come last, so that neither a pool of idle workers nor one long idle period can crowd
 * out a real stall.
 */
#pragma once

#include "analysis/hot_spot.h"
#include "analysis/idleness.h"

struct stall {
	thread_id thread;
	activity_id activity; /* what it did for most of the time, with the resource and the cause */
	int64_t start_us, length_us;
	bool ongoing;	 /* it had not ended by the thread's latest span, so the length is a lower bound */
	bool from_start; /* it began before the profile, so the length is a lower bound */
	bool idle;	 /* nothing shows that it held up work */
	bool turn;	 /* no single wait, but time spent running and in brief waits */
	bool unusual;	 /* far longer than the others at its site, or one of very few */

	int64_t usual_us; /* most at its site were shorter than this; 0 if they are too few to tell */
	struct hot_spot spot;
};

typedef ARRAY(struct stall) stall_list;

/*
 * Fills the list with at most `limit` of the stalls that the query keeps and that ended after `since_us`: the
 * longest first, and idle ones, one for each site, after all others.
 */
void stalls_find(struct query *query, struct idleness *idleness, int64_t since_us, size_t limit,
		 stall_list *list);

/* The wait that the thread was in at its latest span; false if there is none. */
bool stalls_latest_wait(struct query *query, struct idleness *idleness, thread_id thread, struct stall *wait);

/* How far off a stall's length may be: two ticks, or 0 if the rate is unknown. */
int64_t stalls_precision_us(const struct profile *profile);
