/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A thread in the graph of who waits for whom. */
#pragma once

#include <sys/queue.h>

#include "waits/resolver.h"

LIST_HEAD(waiter_list, waiter);

enum waiter_queue {
	QUEUE_STALE,	/* to be resolved */
	QUEUE_CHANGED,	/* to be told of */
	QUEUE_ROTATION, /* to be resolved again some time */
	WAITER_QUEUES
};

struct waiter_place {
	struct waiter *waiter; /* NULL outside the queue */
	TAILQ_ENTRY(waiter_place) link;
};

struct waiter {
	struct roster_thread thread; /* first, so that one converts to the other */

	/* What is known of its wait.  At most one of `behind` and `outsider` is set. */
	char *resource;
	struct waiter *behind; /* itself, if it wants a lock that it holds */
	pid_t outsider;
	bool firm;
	bool outdated; /* it owns the lock that its sample waits for, so what it does now is not known */

	/* The rest is the graph's own. */
	struct question question;
	bool fresh; /* its latest sample has not been resolved yet */
	bool repeat;
	pid_t probed_owner;
	struct waiter_place places[WAITER_QUEUES];
	uint64_t told_round;
	unsigned told_depth;

	struct waiter_list followers; /* those that it is behind */
	LIST_ENTRY(waiter) among_followers;
	struct topic *topic;
	LIST_ENTRY(waiter) in_topic;
	int64_t revisit_ns;

	struct cycle *cycle;
	bool deadlock_told;
};
