/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds deadlocks: cycles of waits that only the blocker can end.  Threads are sampled one after another,
 * so a cycle in the graph may never have existed at any one moment, and is checked against the live
 * threads.  Even then a signal or a third thread may break it.  So it is reported only when it has lasted
 * a second, or when a member or the run ends first.
 *
 * A reported deadlock ends when a member goes, or when its cycle breaks and does not form again within a
 * second.  Each signal that a member handles breaks the cycle for a moment.
 */
#pragma once

#include "waits/waiter.h"

struct wait_cycle {
	waiter_array members;	      /* each waits for the next */
	int64_t formed_ns, broken_ns; /* the times of ticks */
	uint32_t number;	      /* for the caller, to recognize a reported cycle when it ends */

	int64_t found_ns, next_check_ns; /* times on the collector thread, which lags behind the ticks */
	bool confirmed, reported;
};

typedef ARRAY(struct wait_cycle *) wait_cycle_list;

/* A cycle can be in both lists. */
struct deadlock_changes {
	wait_cycle_list found, ended;
};

struct deadlock_detector {
	struct deadlock_changes *changes; /* set by the caller; the functions below append to it */
	struct omissions *omissions;	  /* likewise */
	int64_t tick_ns;		  /* set by the caller: when the latest samples were taken */
	wait_cycle_list intact, broken;	  /* the broken ones have been reported, and may form again */
};

/* All waiters must have been removed.  Frees the lists of changes too. */
void deadlock_detector_deinit(struct deadlock_detector *detector);

/* Empties the lists of changes, and frees the cycles that have ended. */
void deadlock_detector_clear_changes(struct deadlock_detector *detector);

/* Call it after a waiter's blocker has changed. */
void deadlock_detector_search(struct deadlock_detector *detector, struct waiter *waiter, int64_t now_ns);

/* Call it before a waiter's blocker changes. */
void deadlock_detector_break(struct deadlock_detector *detector, struct waiter *waiter);

/* Call it before a waiter leaves the graph. */
void deadlock_detector_remove(struct deadlock_detector *detector, struct waiter *waiter);

/* Reports and ends the deadlocks that are due.  At the end of the run, all are due. */
void deadlock_detector_review(struct deadlock_detector *detector, int64_t now_ns, bool run_ended);
