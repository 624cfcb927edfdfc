/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Groups the waiters that one change concerns: those of one lock, or those whose peer is one endpoint. */
#pragma once

#include "waits/probe/owner_poll.h"
#include "waits/waiter.h"

/* A group lasts while it has waiters. */
struct waiter_group {
	union waiter_key {
		struct lock_key lock;
		struct endpoint peer;
	} key;
	struct table *index;
	struct waiter_list waiters;
	pid_t lock_owner, settled_owner; /* as last read, and at the end of the last round */
	bool owner_changed;		 /* in this tick */
	uint64_t release_round;		 /* the last in which the owner changed or a waiter woke */
};

/* One index holds only locks or only endpoints.  Its keys are of that member of waiter_key. */
void waiter_index_init(struct table *index);

/* NULL if the group has no waiters. */
struct waiter_group *waiter_index_find(const struct table *index, const void *key);

/* A waiter is in at most one group of all the indexes, so joining leaves the old one. */
void waiter_index_join(struct table *index, struct waiter *waiter, const void *key);
void waiter_index_leave(struct waiter *waiter);
