/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sampling a blocked thread where it lies, without waking it. */
#pragma once

#include "sampler/sampler_state.h"

enum blocked_result {
	BLOCKED_SAMPLED,
	BLOCKED_MOVED, /* it ran meanwhile */
	BLOCKED_GONE,
};

/* `timing` has the time, and the thread's times from before `stat` was read. */
enum blocked_result blocked_sample(struct sampler_state *sampler, struct target_thread *thread,
				   const struct task_stat *stat, struct sample_timing timing);

/* Replaces restart_syscall, in which a sleep goes on after any stop, by the call that the program made. */
void blocked_name_restart(const struct target_thread *thread, const struct syscall_insn *site,
			  struct snapshot *snapshot);
