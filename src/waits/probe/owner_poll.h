/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A lock can change owners while a waiter sleeps, so its owner is read again at each tick: once for the
 * lock, however many threads wait for it.  The sampler visits the owner straight after the reading.  Even
 * so the owner may have moved on, so the lock is read once more while its stack is being copied.
 *
 * The sampler thread adds locks and reads them.  Only the collector thread knows when a lock's last waiter
 * has left, so it sends back the readings that it did not need.  Neither thread waits for the other.
 */
#pragma once

#include <stdatomic.h>

#include "base/array.h"
#include "process/snapshot.h"
#include "waits/probe/futex.h"
#include "waits/probe/nested_tids.h"

enum {
	OWNER_POLL_READS_PER_TICK = 32, /* with more locks than this, they are read round-robin */
	OWNER_POLL_MAX_HELD = 8,
};

struct lock_key {
	uint64_t pid, owner_address;
};

struct owner_reading {
	struct lock_key key;
	uint64_t serial; /* counts calls of owner_poll_add, up to the lock's latest */
	pid_t owner;
};

struct owner_readings {
	bool partial; /* some lock was not read in this tick */
	size_t count;
	struct owner_reading items[];
};

/* The contended locks that a thread owned at the moment of a snapshot. */
struct held_locks {
	size_t count;
	struct lock_key keys[OWNER_POLL_MAX_HELD];
};

struct owner_poll {
	struct table locks;
	struct nested_tids tids;
	uint32_t next; /* the index of the lock to read next */
	uint64_t serial;
	struct owner_readings *_Atomic unwanted; /* from the collector thread to the sampler thread */

	/* In this tick: */
	uint64_t tick;
	uint32_t reads, reads_due;
	ARRAY(struct lock_key) added;
	ARRAY(struct owner_reading) readings;
};

void owner_poll_init(struct owner_poll *poll);
void owner_poll_deinit(struct owner_poll *poll);

/* Whether the futex has an owner that can change. */
static inline bool owner_poll_wants(const struct futex *futex)
{
	return futex->owner_address && futex->kind != RESOURCE_JOIN;
}

/* These five are for the sampler thread.  The first ignores a futex for which owner_poll_wants is false. */
void owner_poll_add(struct owner_poll *poll, pid_t pid, pid_t tid, const struct futex *futex);

/*
 * Reads the next lock, and returns its owner as /proc numbers it; or 0 when this tick has no more to read.
 * The locks are those of earlier ticks, or with `added` those that have had a new waiter in this one.
 * Sets `unsampled` if the thread has had no snapshot since it became the owner.  May block.
 */
pid_t owner_poll_next(struct owner_poll *poll, bool added, bool *unsampled);

/* While the thread is still stopped or blocked: attaches the locks that it holds.  May block. */
void owner_poll_attach_held(struct owner_poll *poll, struct snapshot *snapshot);

/* For a process that has gone, whose runtimes can no longer be asked for owners. */
void owner_poll_remove_process(struct owner_poll *poll, pid_t pid);

/* Returns the tick's readings, which the caller frees, or NULL if there are no locks. */
struct owner_readings *owner_poll_end_tick(struct owner_poll *poll);

/* What owner_poll_attach_held found. */
struct held_locks owner_poll_held(const struct snapshot *snapshot);

/* On the collector thread.  Stops polling these locks, unless they have had a new waiter since. */
void owner_poll_drop(struct owner_poll *poll, const struct owner_reading *unwanted, size_t count);
