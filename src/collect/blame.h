/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Joins waits/ to a run: completes each thread's activity with its kernel frames,
 * its resource and who is behind it, and enters deadlocks in the profile.
 *
 * Evidence is what the sampling thread read, on its way to the collecting thread:
 * one block that free() releases, or NULL.
 */
#pragma once

#include "process/snapshot.h"
#include "profile/profile.h"
#include "symbols/address_space.h"

struct blame;
struct blame_thread;

struct blame *blame_create(struct profile *profile, bool resources, bool kernel);
void blame_destroy(struct blame *blame);

/* On the sampling thread.  None of these waits for a lock, and all keep to process/guard.h. */

/* `owner` is handed back by blame_settle. */
struct blame_thread *blame_thread_create(struct blame *blame, pid_t pid, pid_t tid,
					 struct address_space *process, void *owner);

/* For a thread that is blocked.  The evidence is thrown away if the thread turns out to have moved. */
void *blame_probe_thread(struct blame_thread *thread, const struct snapshot *snapshot);

/* Once a tick, for what can change while a waiter sleeps, such as a lock's owner. */
void *blame_probe_tick(struct blame *blame);

/* On the collecting thread, which does not hold the profile's lock.  The evidence stays the caller's. */

/*
 * A thread's new sample, which stands until its next one.  `plain` has a stack, a state and a call.
 * False if a later look may tell more: a thread has no wait channel until it has left the run queue.
 */
bool blame_observe(struct blame_thread *thread, thread_id id, activity_id plain, const void *probe_data);

/*
 * After the samples of a tick: calls `update` for each thread whose complete activity
 * is no longer what blame_observe or the last update gave it.
 */
void blame_settle(struct blame *blame, int64_t now_us, int64_t lag_ns, const void *probe_data,
		  void (*update)(void *owner, activity_id activity));

/* Whether that should follow each tick without delay.  `lag_ns` above is how long ago the tick was. */
bool blame_in_haste(const struct blame *blame);

/* Once sampling has ended: enters the deadlocks that still stand, however young. */
void blame_finish(struct blame *blame);

void blame_thread_destroy(struct blame_thread *thread);

/* Names the kernel's return addresses, given innermost first, as perf events report them. */
stack_id blame_kernel_stack(struct blame *blame, const uint64_t *addresses, size_t count);
