/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The view's own record of a profile, which it keeps as a listener: totals that the user can reset, the
 * totals of the last few seconds, and each thread's sparkline.  Its size grows with the profile's.  The
 * profile's writer updates it, so read or reset it only within a PROFILE_READING scope.
 */
#pragma once

#include "ui/sparkline.h"

enum { HISTORY_RECENT_S = 5 };

typedef ARRAY(struct total) total_list;

/* One thread.  The profile gives a thread a new id at each rename or exec; this covers all of its ids. */
struct thread_history {
	uint64_t key;
	thread_id id;	 /* the latest */
	activity_id now; /* 0 if the thread has exited */
	int64_t end_us;	 /* of its latest span */
	struct sparkline sparkline;
};

/* A copy of the history at one moment, so that a paused view does not change.  Zeroed, it is empty. */
struct history_data {
	total_list whole;  /* since the start or the last reset */
	total_list recent; /* the last few seconds; one thread and activity may have several totals */
	ARRAY(struct thread_history) threads;
	ARRAY(uint32_t) index_of;		 /* by thread id: the index in `threads` */
	ARRAY(struct deadlock_member) deadlocks; /* those that have not ended */
	int64_t ended_deadlocks;
	struct summary summary; /* without its notes */
	int64_t since_us;	/* the time of the last reset */
	int64_t recent_since_us;
	int64_t end_us; /* of the latest span; 0 if the profile has no timestamps */
};

struct history *history_create(struct profile *profile);
void history_destroy(struct history *history);

/* Forgets all totals. */
void history_reset(struct history *history);

void history_read(struct history *history, struct history_data *data);
void history_data_deinit(struct history_data *data);
