/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Samples by interrupt.  Nothing waits for one thread to stop: a thread without a
 * processor stops late, and still where it was, so its sample is taken then.
 */
#pragma once

#include "sampler/sampler_state.h"
#include "sampler/tracer.h"

/*
 * The kernel drops an ignored signal at once, unless the thread that it is addressed to is
 * traced.  It then wakes another thread for it, whose call may fail, and which wprof cannot
 * repair.  This tells whether that threatens with the commonest such signal (canary's epoll-sigchld).
 */
bool interrupts_divert_sigchld(const struct target_thread *thread, const struct task_stat *stat);

/* The same for a timer's signal, which the leader takes unless it is stopped. */
bool interrupts_divert_alarm(const struct target_thread *thread, const struct task_stat *stat);

/* False if the thread cannot be traced just now.  The process's `barred` then says whether that will last. */
bool interrupts_start(struct sampler_state *sampler, struct target_thread *thread,
		      const struct sample_timing *timing);

/* Right after a start: serves the stop if it comes at once, as that of a thread on another processor does. */
void interrupts_expect(struct sampler_state *sampler, struct target_thread *thread);

/* Samples and releases every thread that has stopped. */
void interrupts_serve(struct sampler_state *sampler);

/* For stop-all: lets the threads that were asked stop first, as far as they soon do. */
void interrupts_serve_together(struct sampler_state *sampler);

/* At a visit to a thread that has not stopped yet.  True if there is nothing else to see. */
bool interrupts_still_awaited(struct sampler_state *sampler, struct target_thread *thread);

/* Serves stops for a short while, until none is awaited.  Gives up sooner on threads that cannot stop. */
void interrupts_drain(struct sampler_state *sampler);

/* No longer awaits the thread's stop.  If it comes, the thread is still repaired and released. */
void interrupts_forget(struct sampler_state *sampler, struct target_thread *thread);
