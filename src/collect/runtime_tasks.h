/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Puts the tasks of a process's runtime, such as goroutines, into the profile in place of its
 * threads.  A task that is on a thread gets that thread's time.  The parked ones are counted by
 * scans, within a budget of CPU time.  For the collector thread.
 */
#pragma once

#include "collect/symbolizer.h"
#include "profile/copier.h"

/* What the runtime_tasks of all processes share.  It must outlive them. */
struct runtime_tasks_shared {
	struct profile *profile;
	struct symbolizer *symbolizer;
	bool once; /* there will be a single advance, whose scan may take seconds */
	bool only_goroutines;
	unsigned scanners; /* starts at 0: how many processes divide the budget for scans */
};

/* For any process: it may turn out to have tasks later, or never.  Its time counts from `start_us`. */
struct runtime_tasks *runtime_tasks_create(struct runtime_tasks_shared *shared,
					   struct unwind_process *process, int64_t start_us);

/* Call this before the unwind_process is destroyed.  Accepts NULL. */
void runtime_tasks_destroy(struct runtime_tasks *tasks);

/* Whether the process has tasks, so that its threads' spans are to go to runtime_tasks_take_span. */
bool runtime_tasks_active(const struct runtime_tasks *tasks);

/* Call this with each stack of each of the process's threads, before a span refers to that stack. */
void runtime_tasks_observe(struct runtime_tasks *tasks, const struct unwind_result *result, stack_id stack,
			   thread_id thread);

/* Takes a span of one of the process's threads, in place of profile_add_span. */
void runtime_tasks_take_span(struct runtime_tasks *tasks, const struct span *span);

/*
 * Adds the tasks' time up to `now_us`, which is `ticks` more ticks, to the profile.  Call this ten
 * or twenty times a second, and after the threads' last spans.
 */
void runtime_tasks_advance(struct runtime_tasks *tasks, int64_t now_us, uint32_t ticks);

/*
 * Replaces the profile ids that it holds by the copier's.  Call this after the process's threads have
 * been renumbered: what it knows of a stack is kept only if the copier has copied that stack.
 */
void runtime_tasks_renumber(struct runtime_tasks *tasks, struct copier *copier);
