/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Who waits for whom, kept up to date at a cost that follows what changes.  A thread
 * is resolved again when it has a new sample, when its lock has a new owner or its
 * channel a new thread at the far end, and in rotation if its answer can go stale.
 *
 * For the collecting thread, except where it says otherwise.
 */
#pragma once

#include "waits/cycles.h"
#include "waits/futex_caller.h"
#include "waits/watch.h"

enum { WAIT_GRAPH_MAX_CHAIN = 8 };

struct wait_graph;

struct wait_graph_listener {
	/* The waiter's `resource` or `outsider` is new.  Comes before any `chain_changed` of that tick. */
	void (*resource_changed)(void *context, struct waiter *waiter);
	/* Something about the waiter, or about a thread in its chain, may be new. */
	void (*chain_changed)(void *context, struct waiter *waiter);
	deadlock_callback *deadlock_found;
	void *context;
};

/* One sample.  The names are copied. */
struct sighting {
	const char *thread_name, *process_name;
	bool running;
	const struct wait *wait;    /* may be NULL; is copied */
	struct futex_caller caller; /* for a WAIT_FUTEX */
};

struct wait_graph *wait_graph_create(struct watch *watch, struct wait_graph_listener listener);

/* After all waiters have been removed. */
void wait_graph_destroy(struct wait_graph *graph);

/* On any thread.  The waiter is the caller's, and joins the graph with its first sample. */
void wait_graph_init_waiter(struct waiter *waiter, pid_t pid, pid_t tid, struct address_space *symbols);

void wait_graph_observe(struct wait_graph *graph, struct waiter *waiter, const struct sighting *sighting);
void wait_graph_remove(struct wait_graph *graph, struct waiter *waiter);

/* Makes the next wait_graph_settle report the waiter's resource again. */
void wait_graph_repeat(struct wait_graph *graph, struct waiter *waiter);

/* After the samples of a tick.  `readings` may be NULL. */
void wait_graph_settle(struct wait_graph *graph, const struct watch_readings *readings, int64_t now_ns,
		       int64_t lag_ns);

/* Whether resources change so quickly that ticks should be settled without delay. */
bool wait_graph_in_haste(const struct wait_graph *graph);

/* Tells of the deadlocks that were too young to be told of so far. */
void wait_graph_finish(struct wait_graph *graph);

/* The waiter, the thread behind it, and so on, until one would come twice.  Returns their number. */
size_t wait_graph_chain(struct waiter *waiter, struct waiter *chain[WAIT_GRAPH_MAX_CHAIN]);
