/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sampling a blocked thread through /proc and its memory, without waking it. */
#pragma once

#include "sampler/sampler_state.h"

enum attempt_result {
	ATTEMPT_DONE,
	ATTEMPT_MOVED, /* the thread ran meanwhile, so what was read is discarded */
	ATTEMPT_GONE,
};

/* Whether the snapshot's PC is just after a system call instruction. */
bool blocked_follows_syscall(struct sampler_state *sampler, const struct snapshot *snapshot);

/* Starts a snapshot from the thread's `syscall` file: its SP, its PC and its system call. */
void blocked_describe(struct sampler_state *sampler, struct target_thread *thread,
		      const struct task_syscall *syscall, struct snapshot *snapshot);

/* Adds the stack, and reports the sample.  `timing` has the thread's times from before `stat` was read. */
enum attempt_result blocked_sample(struct sampler_state *sampler, struct target_thread *thread,
				   const struct task_stat *stat, struct snapshot *snapshot,
				   struct sample_timing timing);

bool blocked_is_frozen(struct target_thread *thread);

/* Reports only the state of a thread whose `syscall` file has just failed to be read, with errno set. */
enum attempt_result blocked_sample_unreadable(struct sampler_state *sampler, struct target_thread *thread,
					      const struct task_stat *stat, struct sample_timing timing);

/*
 * After any stop, a timed sleep continues as restart_syscall.  This puts back the system call
 * that the program made (hostile_targets.sh's names_the_original_syscall).
 */
void blocked_name_restart(const struct target_thread *thread, const struct syscall_insn *insn,
			  struct snapshot *snapshot);
