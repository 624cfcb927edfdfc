/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A lock can change owners while a waiter sleeps, so its owner is read again at each tick: once for the
 * lock, however many threads wait for it.
 *
 * The sampler thread adds locks and reads them.  Only the collector thread knows when a lock's last waiter
 * has left, so it sends back the readings that it did not need.  Neither thread waits for the other.
 */
#pragma once

#include <stdatomic.h>

#include "base/table.h"
#include "waits/probe/futex.h"

/* With more locks than this, they are read in turns. */
enum { OWNER_POLL_READS_PER_TICK = 32 };

struct lock_key {
	uint64_t pid, owner_address;
};

struct owner_reading {
	struct lock_key key;
	uint64_t serial; /* counts calls of owner_poll_add, up to the lock's latest */
	pid_t owner;
};

struct owner_readings {
	size_t count;
	struct owner_reading items[OWNER_POLL_READS_PER_TICK];
};

struct owner_poll {
	struct table locks;
	uint32_t next; /* the index of the lock to read next */
	uint64_t serial, serial_at_last_tick;
	struct owner_readings *_Atomic unwanted; /* from the collector thread to the sampler thread */
};

void owner_poll_init(struct owner_poll *poll);
void owner_poll_deinit(struct owner_poll *poll);

/* Whether the futex has an owner that can change. */
static inline bool owner_poll_wants(const struct futex *futex)
{
	return futex->owner_address && futex->kind != RESOURCE_JOIN;
}

/* On the sampler thread.  Ignores a futex for which owner_poll_wants is false. */
void owner_poll_add(struct owner_poll *poll, pid_t pid, pid_t tid, const struct futex *futex);

/* On the sampler thread.  NULL if nothing was read; else the caller frees the readings.  May block. */
struct owner_readings *owner_poll_read(struct owner_poll *poll);

/* On the collector thread.  Stops polling these locks, unless they have had a new waiter since. */
void owner_poll_drop(struct owner_poll *poll, const struct owner_readings *unwanted);
