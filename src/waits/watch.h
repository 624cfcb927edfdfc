/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A lock can change hands while a waiter sleeps on, so its owner is read again at
 * each tick: once for the lock, however many wait for it.
 *
 * The sampling thread starts watching a lock and reads it.  Only the collecting
 * thread knows when the last waiter has left, and it sends back the readings that
 * it had no use for.  Neither waits for the other.
 */
#pragma once

#include <stdatomic.h>

#include "base/table.h"
#include "waits/futex.h"

/* Beyond this many locks, they take turns. */
enum { WATCH_READS_PER_TICK = 32 };

struct watch_key {
	uint64_t pid, owner_address;
};

struct watch_reading {
	struct watch_key key;
	uint64_t serial; /* of the lock's latest waiter */
	pid_t owner;
};

struct watch_readings {
	size_t count;
	struct watch_reading items[WATCH_READS_PER_TICK];
};

struct watch {
	struct table locks;
	uint32_t next;
	uint64_t serial, serial_at_last_tick;
	pid_t reading; /* still set at the next tick if the read never returned */
	struct watch_readings *_Atomic unwanted;
};

void watch_init(struct watch *watch);
void watch_deinit(struct watch *watch);

/* Whether the futex has an owner that can change. */
static inline bool watch_wants(const struct futex *futex)
{
	return futex->owner_address && futex->kind != FUTEX_KIND_JOIN;
}

/* On the sampling thread.  Ignores a futex that it does not want. */
void watch_add(struct watch *watch, pid_t pid, pid_t tid, const struct futex *futex);

/* On the sampling thread.  NULL if nothing was read; else the caller frees it.  May block. */
struct watch_readings *watch_read(struct watch *watch);

/* On the collecting thread: ends the watch on these locks, unless they have had a new waiter since. */
void watch_drop(struct watch *watch, const struct watch_readings *unwanted);
