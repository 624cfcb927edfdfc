/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The longest single waits.
 *
 * Waits are grouped by their site: a thread name, a stack and a reason.  The list has only a few from each
 * site, and idle ones come last, so that neither a pool of idle workers nor one long idle period can crowd
 * out a real stall.
 */
#pragma once

#include "analysis/idleness.h"

struct stall {
	thread_id thread;
	activity_id activity; /* with the resource and the cause that it had for most of its time */
	int64_t start_us, length_us;
	bool ongoing; /* it had not ended by the thread's latest span, so the length is a lower bound */
	bool idle;    /* it looks like a wait for work, a timer's period, or a wait for a child */

	/* Of all the waits at its site: */
	int64_t site_waits, site_us;
};

typedef ARRAY(struct stall) stall_list;

/*
 * Fills the list with at most `limit` of the waits that the query keeps and that ended after `since_us`: the
 * longest first, and idle ones, one for each site, after all others.
 */
void stalls_find(struct query *query, struct idleness *idleness, int64_t since_us, size_t limit,
		 stall_list *list);

/* How far off a stall's length may be: two ticks, or 0 if the rate is unknown. */
int64_t stalls_precision_us(const struct profile *profile);
