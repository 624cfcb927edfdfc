/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Groups the waiters that one change concerns: those of one lock, or those whose peer is one endpoint. */
#pragma once

#include "waits/probe/owner_poll.h"
#include "waits/waiter.h"

struct waiter_group_key {
	uint64_t is_lock, first, second;
};

/* A group lasts while it has waiters. */
struct waiter_group {
	struct waiter_group_key key;
	struct waiter_list waiters;
	pid_t lock_owner;
	bool owner_changed; /* in this tick */
};

void waiter_index_init(struct table *index);

struct waiter_group_key waiter_index_lock_key(struct lock_key lock);
struct waiter_group_key waiter_index_endpoint_key(struct endpoint endpoint);

/* NULL if the group has no waiters. */
struct waiter_group *waiter_index_find(const struct table *index, struct waiter_group_key key);

/* A waiter is in at most one group, so joining leaves the old one. */
void waiter_index_join(struct table *index, struct waiter *waiter, struct waiter_group_key key);
void waiter_index_leave(struct table *index, struct waiter *waiter);
