/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The view's own account of a profile, kept by listening to it: totals that can be
 * reset, those of the last few seconds, and each thread's history.  Its memory
 * follows the profile's.  All of it needs the profile's lock.
 */
#pragma once

#include "ui/strip.h"

enum { HISTORY_RECENT_S = 5 };

typedef ARRAY(struct total) total_list;

/* A thread through all its names. */
struct lane {
	uint64_t key;
	thread_id thread; /* under its latest names */
	activity_id now;  /* 0 if it has gone */
	int64_t end_us;	  /* of its latest span */
	struct strip strip;
};

/* The history at one moment.  Zeroed, it is empty. */
struct figures {
	total_list whole;
	total_list recent; /* a thread and activity may come more than once */
	ARRAY(struct lane) lanes;
	ARRAY(uint32_t) lane_of; /* by thread id */
	ARRAY(struct deadlock_member) deadlocks;
	struct summary summary; /* without its notes */
	int64_t since_us;	/* the last reset */
	int64_t recent_since_us;
	int64_t end_us; /* of the latest span; 0 if the profile has no times */
};

struct history *history_create(struct profile *profile);
void history_destroy(struct history *history);

/* Forgets all totals. */
void history_reset(struct history *history);

void history_read(struct history *history, struct figures *figures);
void figures_deinit(struct figures *figures);
