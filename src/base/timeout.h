/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Work that may never return, such as opening a file on a dead mount.  No signal
 * ends such a call, so it runs on a thread that can be left behind.  Timeouts use CLOCK_MONOTONIC.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Calls run(job) and waits for it.  True if it returned in time.  If not, the job
 * is no longer the caller's: discard(job) is called whenever run returns.  So a
 * job is on the heap, and points to nothing of the caller's.  If no thread can be
 * started, the job runs on the caller's, without a timeout.
 */
bool timeout_run(void (*run)(void *job), void (*discard)(void *job), void *job, int64_t timeout_ns);

struct timeout_thread;

/*
 * As timeout_run, for many short jobs: the thread is kept in `*kept` for the next one.  That starts as NULL,
 * and is NULL again after a timeout.  If `kept` itself is NULL, the job gets a thread of its own.
 */
bool timeout_run_on(struct timeout_thread **kept, void (*run)(void *job), void (*discard)(void *job),
		    void *job, int64_t timeout_ns);

/* Ends a kept thread.  Accepts NULL. */
void timeout_thread_destroy(struct timeout_thread *thread);
