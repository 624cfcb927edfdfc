/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Samples by ptrace interrupt.  The sampler does not wait for a thread to stop: one
 * without a CPU stops late, but still where it was, so its sample is taken then.
 */
#pragma once

#include "sampler/sampler_state.h"

/* Seizes and interrupts a thread that is not traced.  Its sample is reported when its stop is served. */
enum seize_outcome interrupts_start(struct sampler_state *sampler, struct target_thread *thread,
				    const struct sample_timing *timing, bool asleep);

/* Right after a start: serves the stop if it comes at once, as that of a thread on another CPU does. */
void interrupts_expect(struct sampler_state *sampler, struct target_thread *thread);

/* Samples and detaches every thread that has stopped. */
void interrupts_serve(struct sampler_state *sampler);

/* Waits briefly for all threads interrupted in this tick to stop, and only then serves them. */
void interrupts_serve_together(struct sampler_state *sampler);

/* At a visit to a traced thread: polls for its stop.  True if the visit has nothing more to do. */
bool interrupts_still_awaited(struct sampler_state *sampler, struct target_thread *thread);

/* Tells the user if another process traces the thread, as an interrupt that it refused would. */
void interrupts_name_tracer(struct sampler_state *sampler, const struct target_thread *thread);

/* For a thread in a ptrace stop: whether that is wprof's, and not another tracer's. */
bool interrupts_caused_stop(const struct target_thread *thread);

/* Serves stops for a short while, until none is awaited.  Gives up sooner on threads that cannot stop. */
void interrupts_drain(struct sampler_state *sampler);

/* No longer awaits the thread's stop.  If the stop comes, the thread is still repaired and detached. */
void interrupts_forget(struct sampler_state *sampler, struct target_thread *thread);

/* When a worker has ended or been abandoned: its tracees are not the next worker's. */
void interrupts_forget_all(struct sampler_state *sampler);
