/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Connects waits/ to the profile.  It completes each thread's activity with its kernel frames, its
 * resource and its blocker, and adds deadlocks to the profile.
 *
 * These functions run on the collector thread, unless their comments say otherwise.  The probe data
 * that they take comes from blame_probe.h, may be NULL, and stays the caller's.
 */
#pragma once

#include "collect/blame_probe.h"
#include "profile/copier.h"
#include "sampler/event.h"
#include "symbols/address_space.h"

struct blame;
struct blame_thread;

/* A thread whose complete activity differs from what blame_observe or its last change gave it. */
struct blame_change {
	void *owner; /* as given to blame_thread_create */
	activity_id activity;
};

typedef ARRAY(struct blame_change) blame_change_list;

struct blame *blame_create(struct profile *profile, bool resources, bool kernel);

/* All threads must have been destroyed.  Accepts NULL. */
void blame_destroy(struct blame *blame);

/* For a run that has one tick in which to look everything up.  Call it before the first sample. */
void blame_prepare_dump(struct blame *blame);

/* The part that the sampler thread may use.  Any thread may ask for it. */
struct blame_probe *blame_get_probe(struct blame *blame);

/* Only allocates, so any thread may call it. */
struct blame_thread *blame_thread_create(struct blame *blame, pid_t pid, pid_t tid,
					 struct address_space *space, void *owner);

/* Ends any deadlock that the thread is part of, unless blame_finish has been called.  Accepts NULL. */
void blame_thread_destroy(struct blame_thread *thread);

/* Takes the origin of a new sample's stack.  Call it before blame_observe. */
void blame_observe_stack(struct blame_thread *thread, const struct sample *sample);

/*
 * Takes a thread's new sample, which is valid until its next one.  `plain` has a stack, a state and a
 * reason.  Returns false if another sample may tell more: a thread has no wait channel until it has
 * left the run queue.
 */
bool blame_observe(struct blame_thread *thread, thread_id id, activity_id plain, const void *probe_data);

/*
 * Call it after the samples of a tick, which was at `tick_us` in the run and `lag_ns` before now.
 * The list lasts until the next call of any function here.
 */
const blame_change_list *blame_settle_tick(struct blame *blame, int64_t tick_us, int64_t lag_ns,
					   const void *probe_data);

/* Whether resources change so quickly at present that each tick should be settled without delay. */
bool blame_is_urgent(const struct blame *blame);

/*
 * Starts the cap on resource labels afresh.  A wait in progress that was over the cap gets its own
 * label at the next blame_settle_tick, if there is room.
 */
void blame_begin_period(struct blame *blame);

/*
 * For compact_profile: passes each id that is still needed through the copier, and drops the rest.  The cap
 * on labels starts afresh too.
 */
void blame_renumber(struct blame *blame, struct copier *copier);

/*
 * Call it when sampling has ended, before destroying the threads that are still alive.  It adds the
 * deadlocks that were too young to be reported so far, and leaves all present deadlocks without an end.
 */
void blame_finish(struct blame *blame);

/* Symbolizes kernel return addresses, given innermost first as perf events report them. */
stack_id blame_kernel_stack(struct blame *blame, const uint64_t *addresses, size_t count);
