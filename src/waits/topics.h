/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The waiters that one piece of news concerns: those of one lock, or those that face one end of a channel. */
#pragma once

#include "waits/waiter.h"
#include "waits/watch.h"

struct topic_key {
	uint64_t is_lock, first, second;
};

/* Lasts while it has waiters. */
struct topic {
	struct topic_key key;
	struct waiter_list waiters;
	pid_t lock_owner;
	bool changed_hands;
};

void topics_init(struct table *topics);

struct topic_key topics_lock(struct watch_key lock);
struct topic_key topics_end(struct end end);

/* NULL if nobody cares. */
struct topic *topics_find(const struct table *topics, struct topic_key key);

/* A waiter has one topic at most, and leaves the old one. */
void topics_join(struct table *topics, struct waiter *waiter, struct topic_key key);
void topics_leave(struct table *topics, struct waiter *waiter);
