/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sampling a runnable thread through a perf event, which is opened when the thread first needs it. */
#pragma once

#include "sampler/sampler_state.h"

/* Finds out whether perf events are allowed.  Fails if the mode requires them and they are not. */
bool perf_sampling_init(struct sampler_state *sampler, struct error *error);

/* Whether perf events can be tried for a runnable thread. */
bool perf_sampling_is_allowed(struct sampler_state *sampler);

/* Reports the newest sample of the thread's event, or promises the next.  False if no event could be opened.
 */
bool perf_sampling_sample(struct sampler_state *sampler, struct target_thread *thread,
			  struct sample_timing timing);

/* The stack pointer in the sample that the thread's event holds, or 0. */
uint64_t perf_sampling_peek(const struct target_thread *thread);

/* Reports the stack that was promised, if the thread's event has taken it by now. */
void perf_sampling_deliver(struct sampler_state *sampler, struct target_thread *thread);

/* The same for the threads that a tick has skipped, unless their stacks may be cut. */
void perf_sampling_deliver_all(struct sampler_state *sampler);

/* Closes the thread's event, if it has one, after reporting a stack that was promised from it. */
void perf_sampling_close(struct sampler_state *sampler, struct target_thread *thread);

/* Closes it without that, so that the promise goes to the interrupt that has just been sent. */
void perf_sampling_discard(struct sampler_state *sampler, struct target_thread *thread);
