/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Sampling a thread that is waiting for CPU, without interrupting it.  A perf clock would give it the stack
 * of the work that it is about to do, and not that of the place where it waits.  So once a thread is seen to
 * wait for CPU, a perf event notes its registers whenever it leaves one, and its stack is read as if it were
 * stopped.  An ordinary user gets no registers, but does learn whether the thread has woken from a sleep.
 *
 * That event would slow down a thread that switches rapidly, so such a thread has it only for a moment now
 * and then.  In between it counts as waiting for CPU as often as the kernel's counts say, and in the place
 * where it was last found to.  If that was too long ago, it is left to its perf clock.
 */
#pragma once

#include "sampler/sampler_state.h"

/* Whether queued_sample is worth calling. */
bool queued_is_possible(const struct sampler_state *sampler, const struct target_thread *thread);

/* Reports a runnable thread, if it is waiting for CPU and enough is known of that wait.  Else false. */
bool queued_sample(struct sampler_state *sampler, struct target_thread *thread, struct sample_timing timing);

/* Closes the thread's event, if it has one. */
void queued_close(struct target_thread *thread);
