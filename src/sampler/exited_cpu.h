/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The run time that threads take with them.  A thread's schedstat goes when the thread does, so the end of
 * its life is never read, and a brief thread may not be seen at all.  But the time stays in its process's
 * CPU clock, and then in the times of reaped children of that process's parent.  What these hold beyond
 * the samples' counts is added up, and the collector shares it among the threads that end.
 */
#pragma once

#include "sampler/sampler_state.h"

/* For a process that was there before the run: nothing that it has used so far counts. */
void exited_cpu_begin(struct target_process *process, const struct task_stat *stat);

/* A thread is about to be dropped.  Returns whether the rest of its run time can be found. */
bool exited_cpu_note_thread(struct sampler_state *sampler, const struct target_thread *thread);

/* A process is about to be removed. */
void exited_cpu_note_process(struct sampler_state *sampler, const struct target_process *process);

/* Adds to the sampler's count what the exits since the last call have left. */
void exited_cpu_collect(struct sampler_state *sampler);
