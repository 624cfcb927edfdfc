/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What a Java thread waits on, and who holds it: a monitor, or the object that it is parked on.  For the
 * sampler thread.
 */
#pragma once

#include "process/runtime_wait.h"
#include "runtimes/hotspot/hotspot_heap.h"
#include "runtimes/hotspot/hotspot_threads.h"

struct hotspot_locks {
	struct hotspot_heap heap; /* set its reader before each call */
	struct hotspot_threads threads;
	struct table parked; /* the lock that each JavaThread was last seen parked on */
	struct table owners; /* the JavaThread that each monitor was last seen to be held by */
};

void hotspot_locks_init(struct hotspot_locks *locks);
void hotspot_locks_deinit(struct hotspot_locks *locks);

/* Fills in a wait, but for `read_owner`.  `thread` is a JavaThread, and `timed` is of its system call. */
bool hotspot_locks_explain(struct hotspot_locks *locks, uint64_t thread, bool timed,
			   struct runtime_wait *wait);

/* After that, whatever it returned: whether a collection hid the object, so that another try may name it. */
bool hotspot_locks_was_moving(struct hotspot_locks *locks, uint64_t thread, const struct runtime_wait *wait);

/* Whether the object of a wait can have an owner. */
static inline bool hotspot_locks_can_be_owned(const struct runtime_wait *wait)
{
	return wait->kind == RESOURCE_MONITOR || wait->kind == RESOURCE_RUNTIME_LOCK ||
	       wait->kind == RESOURCE_RWLOCK;
}

/* Who holds the object of such a wait now, or 0. */
pid_t hotspot_locks_owner(struct hotspot_locks *locks, struct runtime_wait *wait);
