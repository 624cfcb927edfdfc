/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What a thread's counters say about interrupting it.  No proc file shows the system call of a thread that
 * is running, so whether it is in a transfer that an interrupt would cut short has to be inferred.
 *
 * Such a transfer either sleeps again and again, as a write to a pipe does, and is then soon seen by a
 * visit that finds the thread blocked; or it is a copy within the kernel, which `io` counts as a large
 * read and a large write.  A thread is trusted once it has been watched for a while without either sign.
 * Only time counts in which perf events served it badly, so what it did before earns it no trust.
 */
#pragma once

#include "sampler/sampler_state.h"

/* What the language runtime of a running thread says about an interrupt now.  May block. */
enum stop_advice behaviour_ask_runtime(const struct sampler_state *sampler,
				       const struct target_thread *thread);

/* Once in each visit that finds that the thread has run, before its sample. */
void behaviour_update(const struct sampler_state *sampler, struct target_thread *thread,
		      const struct task_stat *stat, enum stop_advice advice);

/* The thread has been seen in a new wait or a brief call, which an interrupt would not have cut short. */
void behaviour_note_safe_wait(const struct sampler_state *sampler, struct target_thread *thread);

void behaviour_note_stop(struct target_thread *thread);

/* Takes back what the thread has earned, as after an exec. */
void behaviour_forget(struct target_thread *thread);

/* Whether the thread has been watched for long enough, with no sign of a transfer. */
bool behaviour_is_trusted(const struct target_thread *thread);

/* Whether its timeslices have lately been so short that a running perf event would slow it down. */
bool behaviour_switches_often(const struct sampler_state *sampler, const struct target_thread *thread);

/* Whether they have also been so many and so short that even a record of them would. */
bool behaviour_switches_rapidly(const struct sampler_state *sampler, const struct target_thread *thread);

/* A perf event copies only so much, and of one stack.  These note that the thread has needed more. */
void behaviour_note_deep_stack(const struct sampler_state *sampler, struct target_thread *thread);
void behaviour_note_sp(const struct sampler_state *sampler, struct target_thread *thread, uint64_t sp,
		       bool in_kernel);

/* A thread that perf events have found deep only in the kernel may be in a transfer, so must be trusted too.
 */
bool behaviour_has_deep_stack(const struct sampler_state *sampler, const struct target_thread *thread);

/* Whether the thread has run for a while, and has neither slept nor had many short timeslices. */
bool behaviour_is_steady(const struct sampler_state *sampler, struct target_thread *thread);

/* Whether the thread has been in user mode, and has run for a while without sleeping. */
bool behaviour_is_computing(struct target_thread *thread);

/*
 * Whether an interrupt should be put off, because the thread has begun to switch often and no visit has
 * seen it asleep.  Counts the deferral.  True only a few times in a row, as its sleeps may be too brief ever
 * to be seen.
 */
bool behaviour_defer_interrupt(const struct sampler_state *sampler, struct target_thread *thread);

/* Whether it has waited for CPU for a notable time since the visit before. */
bool behaviour_waits_for_cpu(const struct target_thread *thread);
