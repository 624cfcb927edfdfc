/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/finding.h"

#include "base/alloc.h"

enum { CAUSE_ONE_IN = 10 }; /* a blocker is named if it was behind a tenth of the wait */

const char *finding_kind_name(enum finding_kind kind)
{
	static const char *const names[FINDING_KINDS] = {
		"deadlock", "hung", "stall", "contention", "wait", "cpu", "no_cpu",
	};

	return names[kind];
}

uint64_t by_wait(const struct breakdown *breakdown, const struct time_row *row)
{
	const struct resource *resource = &breakdown_activity(breakdown, row)->resource;
	enum activity_class class = query_class(breakdown->query, row->activity);
	label_id wait = query_wait_label(breakdown->query, row->activity);
	bool holds_up = wait_holds_up_work(row->verdict);

	if (row->verdict == WAIT_NONE)
		return 0;
	if (idleness_purpose(breakdown->idleness, row->activity) == PURPOSE_PAUSE)
		return ROWSET_KEY(PURPOSE_PAUSE);
	if (class == CLASS_LOCK && holds_up && resource->label &&
	    !classify_resource_is_private(breakdown->profile, resource))
		return ROWSET_KEY(wait, query_awaited(breakdown->query, row->activity));
	if (row->peer)
		return ROWSET_KEY(row->peer, wait, row->short_stack,
				  resource->sockets & (SOCKET_CONNECTING | SOCKET_SEND_FULL), holds_up);
	return ROWSET_KEY(wait, row->short_stack, holds_up, wait_is_idle(row->verdict));
}

uint64_t by_unclear_wait(const struct breakdown *breakdown, const struct time_row *row)
{
	return row->verdict == WAIT_UNCLEAR ? by_wait(breakdown, row) : 0;
}

bool finding_has_cause(const struct breakdown *breakdown, const struct activity *activity)
{
	return activity->blocker && !purpose_stack_has(breakdown->query, activity->stack, CUE_PAUSE) &&
	       !(activity->resource.kind == RESOURCE_SET && !activity->resource.pending &&
		 wait_is_idle(idleness_judge(breakdown->idleness, activity->blocker, activity->cause)));
}

uint64_t by_cause(const struct breakdown *breakdown, const struct time_row *row)
{
	const struct activity *activity = breakdown_activity(breakdown, row);

	if (!finding_has_cause(breakdown, activity))
		return 0;

	const struct key_frames *stack = breakdown_frames(breakdown, activity->blocker, activity->cause);
	bool waits = query_class(breakdown->query, activity->cause) > CLASS_CPU_WAIT;

	return ROWSET_KEY(profile_thread(breakdown->profile, activity->blocker)->name,
			  waits ? query_wait_label(breakdown->query, activity->cause) : 0,
			  key_frames_function(stack));
}

uint64_t by_waker(const struct breakdown *breakdown, const struct time_row *row)
{
	const struct activity *activity = breakdown_activity(breakdown, row);

	if (!activity->wake)
		return 0;
	return ROWSET_KEY(profile_thread(breakdown->profile, activity->blocker)->name,
			  breakdown_short_stack(breakdown, activity->blocker, activity->wake));
}

static void find_waker(struct finding *finding, const struct breakdown *breakdown)
{
	AUTO_ROWSETS wakers = rowset_split(breakdown, &finding->rows, by_waker);

	if (!wakers.count || wakers.items[0].us < finding->rows.us / CAUSE_ONE_IN)
		return;

	const struct activity *wait = breakdown_activity(breakdown, wakers.items[0].heaviest);

	finding->waker_us = wakers.items[0].us;
	finding->waker_inferred = wait->link == LINK_INFERRED;
	finding->waker = hot_spot_find(breakdown->query,
				       &(struct total){ wait->blocker, wait->wake, finding->waker_us }, 1);
}

static struct hot_spot find_spot(const struct breakdown *breakdown, const struct rowset *rowset)
{
	AUTO_FREE struct total *totals = xcalloc(rowset->rows.count, sizeof(*totals));

	for (size_t i = 0; i < rowset->rows.count; i++) {
		const struct time_row *row = rowset->rows.items[i];

		totals[i] = (struct total){ row->thread, row->activity, row->us };
	}
	return hot_spot_find(breakdown->query, totals, rowset->rows.count);
}

void finding_sum_up(struct finding *finding, const struct breakdown *breakdown)
{
	const struct rowset *rows = &finding->rows;
	AUTO_ROWSETS causes = rowset_split(breakdown, rows, by_cause);

	finding->us = rows->us;
	finding->thread_count = rows->heaviest->entry->flags & THREAD_TASKS ?
					MAX(rowset_mean_count(breakdown, rows), 1) :
					rowset_threads(breakdown, rows);
	finding->spot = find_spot(breakdown, rows);
	find_waker(finding, breakdown);
	if (!causes.count || causes.items[0].us < rows->us / CAUSE_ONE_IN)
		return;
	finding->cause_us = causes.items[0].us;
	finding->spot = find_spot(breakdown, causes.items);
}
