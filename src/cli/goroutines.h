/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * --goroutines: puts a Go process's goroutines into the profile in place of its
 * threads.  For the collecting thread, which does not hold the profile's lock.
 */
#pragma once

#include "cli/namer.h"

struct goroutines;

/* For any process: it may turn out to hold Go later, or never.  Its time counts from `start_us`. */
struct goroutines *goroutines_create(struct profile *profile, struct namer *namer,
				     struct unwind_process *process, int64_t start_us);
void goroutines_destroy(struct goroutines *goroutines);

/* Whether goroutines are being sampled, so that the threads' own time is to be left out. */
bool goroutines_active(const struct goroutines *goroutines);

/* A thread's new sample, which stands until its next one: where a goroutine that is on a thread gets its
 * stack. */
void goroutines_observe(struct goroutines *goroutines, struct unwind_thread *thread,
			const struct snapshot *snapshot, const struct unwind_result *result, thread_id id,
			activity_id activity);
void goroutines_forget_thread(struct goroutines *goroutines, struct unwind_thread *thread);

/* Some tens of times a second, and at the end: accounts for the time up to `now_us`, in `ticks` more ticks.
 */
void goroutines_advance(struct goroutines *goroutines, int64_t now_us, uint32_t ticks);
