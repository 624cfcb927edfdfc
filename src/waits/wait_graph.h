/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The wait-for graph: which thread waits on what, and for which other thread.  Its cost follows the
 * number of changes, not of threads.  A wait is resolved again only when its thread has a new sample, its
 * lock a new owner or its pipe or socket a new thread at the other end, or when its result expires.
 *
 * waits/probe/ reads the raw facts on the sampler thread.  The rest of waits/ runs on the collector thread.
 */
#pragma once

#include "waits/deadlock_detector.h"
#include "waits/futex_caller.h"
#include "waits/probe/owner_poll.h"

enum { WAIT_GRAPH_MAX_CHAIN = 8 };

struct wait_graph;

/* One sample of a thread.  The graph copies what it needs. */
struct wait_sample {
	const char *thread_name, *process_name;
	bool running;
	const struct probed_wait *probed; /* may be NULL */
	struct futex_caller caller;	  /* for a PROBED_FUTEX */
};

/* What one call has changed.  It lasts until the next call that returns changes. */
struct wait_graph_changes {
	waiter_array resources; /* the waiters with a new resource or external_pid */
	waiter_array chains;	/* those, and all whose chain of blockers may have changed */
	struct deadlock_changes deadlocks;
};

struct wait_graph *wait_graph_create(struct owner_poll *owner_poll);

/* All waiters must have been removed. */
void wait_graph_destroy(struct wait_graph *graph);

/* The look-ups' budget, which also collects all that has been left out. */
struct lookup_budget *wait_graph_budget(struct wait_graph *graph);

/* Any thread may initialize a waiter.  It stays the caller's, and joins the graph with its first sample. */
void wait_graph_init_waiter(struct waiter *waiter, pid_t pid, pid_t tid, struct address_space *space,
			    void *owner);
void wait_graph_deinit_waiter(struct waiter *waiter);

void wait_graph_observe(struct wait_graph *graph, struct waiter *waiter, const struct wait_sample *sample);

/* Makes the next wait_graph_settle list the waiter as having a new resource. */
void wait_graph_touch(struct wait_graph *graph, struct waiter *waiter);

/* Resolves the waits of a tick that was `lag_ns` before `now_ns`.  `readings` may be NULL. */
const struct wait_graph_changes *wait_graph_settle(struct wait_graph *graph,
						   const struct owner_readings *readings, int64_t now_ns,
						   int64_t lag_ns);

/* The changes may refer to the removed waiter, so use them before wait_graph_deinit_waiter. */
const struct deadlock_changes *wait_graph_remove(struct wait_graph *graph, struct waiter *waiter);

/* For the end of the run: reports the deadlocks that were too young so far, and ends the broken ones. */
const struct deadlock_changes *wait_graph_finish(struct wait_graph *graph);

/* Whether resources change so quickly at present that each tick should be settled without delay. */
bool wait_graph_is_urgent(const struct wait_graph *graph);

/* The round that the next wait_graph_settle ends. */
uint64_t wait_graph_round(const struct wait_graph *graph);

/* Lists the waiter, its blocker, that one's blocker and so on, each at most once.  Returns their number. */
size_t wait_graph_chain(struct waiter *waiter, struct waiter *chain[WAIT_GRAPH_MAX_CHAIN]);
