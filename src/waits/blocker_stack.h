/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A waiter and its blocker are sampled at different moments, so the blocker's stack may be from before or
 * after the time in which it held the waiter up.  This records when each thread's stack was taken, and
 * decides whether it is the cause of a wait.  Rounds are those of wait_graph_round.
 */
#pragma once

#include "waits/waiter.h"

/* Where the stack of a sample comes from. */
enum stack_source {
	STACK_SOURCE_UNKNOWN,  /* from about the time of the sample */
	STACK_SOURCE_GUESS,    /* never a cause */
	STACK_SOURCE_SNAPSHOT, /* one that was taken for the sample */
	STACK_SOURCE_PERF,     /* a snapshot from some time since the thread's perf event was last read */
	STACK_SOURCE_LAST_SAMPLE,
	STACK_SOURCE_LAST_RUN, /* the last sample that found it running */
};

struct wait_sample_stack {
	enum stack_source source;
	bool running, same_wait;
	int64_t time_ns;
	uint64_t timeslices;
	struct held_locks held;
};

/* For each sample of a thread, before wait_graph_observe. */
void blocker_stack_observe(struct waiter *waiter, uint64_t round, const struct wait_sample_stack *stack);

/*
 * Whether the last sample of the waiter's blocker shows what it does for this wait.  For a lock, that sample
 * must be from a moment at which it was the owner.
 */
bool blocker_stack_is_cause(const struct waiter *waiter);

/* Whether the waiter's lock has had one owner, and not been released, since before that round began. */
bool blocker_stack_lock_held_since(const struct waiter *waiter, uint64_t round);
