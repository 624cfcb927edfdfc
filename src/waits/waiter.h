/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A thread in the wait-for graph. */
#pragma once

#include <sys/queue.h>

#include "waits/probe/owner_poll.h"
#include "waits/thread_wait.h"

LIST_HEAD(waiter_list, waiter);
typedef ARRAY(struct waiter *) waiter_array;

enum waiter_queue {
	QUEUE_STALE,	/* to be resolved in this tick */
	QUEUE_CHANGED,	/* to be listed among this tick's changes */
	QUEUE_EXPIRING, /* to be resolved again at `expiry_ns` */
	QUEUE_POLLED,	/* the same, for the waits that expire at each tick */
	WAITER_QUEUES
};

struct waiter_node {
	struct waiter *waiter; /* NULL while it is not in the queue */
	TAILQ_ENTRY(waiter_node) in_queue;
};

/* When a thread's stack was taken, in the graph's rounds, and which locks it then held. */
struct stack_origin {
	uint64_t after_round; /* it is newer than the locks' readings of this round */
	int64_t after_ns;     /* and no older than this; 0 before the first sample */
	struct held_locks held;
};

struct waiter {
	struct registry_thread thread;
	void *owner; /* for the graph's user */

	/* What is known of its wait, as in struct resolved_wait: */
	char *label; /* NULL if the resource is unknown */
	enum resource_kind kind;
	uint64_t identity;
	unsigned sockets;
	char *pending;		/* or NULL */
	struct waiter *blocker; /* the waiter itself, if it wants a lock that it holds */
	pid_t external_pid;
	bool exact;
	bool outdated; /* it has acquired the lock since its sample, so what it does now is unknown */

	/* Private to waits/: */
	struct thread_wait wait;
	struct stack_origin stack, run_stack; /* of its last sample, and of the last that found it running */
	struct stack_origin next_perf_stack;  /* of the next that its perf event gives */
	struct time_range cause_times;
	pid_t probed_owner; /* the lock's owner when the sample was taken */
	bool resource_changed;
	struct waiter_node nodes[WAITER_QUEUES];
	int64_t expiry_ns;
	uint64_t listed_round; /* the last call of wait_graph_settle that listed it */
	unsigned listed_depth;

	struct waiter_list blocked_by_me;
	LIST_ENTRY(waiter) in_blocked_list;
	struct waiter_group *group;
	LIST_ENTRY(waiter) in_group;

	bool indefinite; /* only the blocker can end the wait, so it can be part of a deadlock */
	struct wait_cycle *cycle;
};

/* Whether it waits for a lock whose owner is read at each tick. */
static inline bool waiter_has_polled_owner(const struct waiter *waiter)
{
	const struct probed_wait *wait = waiter->wait.probed;

	return wait && wait->kind == PROBED_FUTEX && owner_poll_wants(&wait->futex);
}
