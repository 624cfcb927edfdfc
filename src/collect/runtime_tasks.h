/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * --goroutines: puts a Go process's goroutines into the profile in place of its
 * threads.  Those that are on a thread get that thread's time, and the parked ones
 * are counted.  For the collecting thread, which does not hold the profile's lock.
 */
#pragma once

#include "collect/symbolizer.h"

struct runtime_tasks;

/*
 * For any process: it may turn out to hold Go later, or never.  Its time counts from
 * `start_us`.  With `once` there will be a single advance, which may take longer.
 */
struct runtime_tasks *runtime_tasks_create(struct profile *profile, struct symbolizer *symbolizer,
					   struct unwind_process *process, int64_t start_us, bool once);

/* Before the process is destroyed. */
void runtime_tasks_destroy(struct runtime_tasks *goroutines);

/* Whether goroutines are being sampled, so that the threads' spans are to go to runtime_tasks_take_span. */
bool runtime_tasks_active(const struct runtime_tasks *goroutines);

/* Each stack of each of the process's threads, before a span has it. */
void runtime_tasks_observe(struct runtime_tasks *goroutines, const struct unwind_result *result,
			   stack_id stack, thread_id thread);

/* In place of profile_add_span, and like it under the profile's lock. */
void runtime_tasks_take_span(struct runtime_tasks *goroutines, const struct span *span);

/*
 * Ten or twenty times a second, and after the threads' last spans: accounts for the
 * time up to `now_us`, in `ticks` more ticks.
 */
void runtime_tasks_advance(struct runtime_tasks *goroutines, int64_t now_us, uint32_t ticks);
