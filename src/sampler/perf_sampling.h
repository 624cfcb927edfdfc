/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Sampling a runnable thread through a perf event, which is opened when the thread first needs it.
 *
 * The event of a thread that computes runs all the time, and each tick takes its newest sample.  That
 * would cost a thread that switches often up to 12 us a switch, and give a brief thread no stack at all.
 * For those a tick starts the event with a short period, and reports the stack as coming.  Soon after
 * the tick, a follow-up delivers that stack and stops the event.  Even a stopped event costs something
 * for each switch, so where those are very many, each stack gets an event of its own.
 *
 * PERF_EVENT_IOC_REFRESH would stop it without a follow-up, but hangs Linux 6.16 and 6.17.
 */
#pragma once

#include "sampler/sampler_state.h"

/* Finds out whether perf events are allowed.  Fails if the mode requires them and they are not. */
bool perf_sampling_init(struct sampler_state *sampler, struct error *error);

/* Whether perf events can be tried for a runnable thread. */
bool perf_sampling_is_allowed(struct sampler_state *sampler);

/* At each visit to a thread that has run, before its sample: attends to its event, if it has one. */
void perf_sampling_check(struct sampler_state *sampler, struct target_thread *thread, bool blocked);

/* Reports the thread as running.  False if no event could be opened. */
bool perf_sampling_sample(struct sampler_state *sampler, struct target_thread *thread,
			  struct sample_timing timing);

/* Delivers the stacks that have come.  Call it at the sampler's `follow_up.due_ns`, and `last` before a tick.
 */
void perf_sampling_follow_up(struct sampler_state *sampler, bool last);

/* Reports a stack that is still owed as best it can be, for when no more will come or none can be awaited. */
void perf_sampling_settle(struct sampler_state *sampler, struct target_thread *thread);

/* For a thread that has been sampled in another way: a clock that went on would only hold stale samples. */
void perf_sampling_pause(struct target_thread *thread);

/* Settles, and closes all of the thread's events. */
void perf_sampling_finish(struct sampler_state *sampler, struct target_thread *thread);

/* Closes the thread's clock, if it has one.  A stack that it owes goes to the thread's next running sample.
 */
void perf_sampling_close(struct sampler_state *sampler, struct target_thread *thread);
