/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sampling a runnable thread: by an interrupt where that is safe and of use, else by perf events if any. */
#pragma once

#include "sampler/sampler_state.h"

/* `timing` has the time and the thread's times.  The sample may be reported later, when the thread stops. */
void running_sample(struct sampler_state *sampler, struct target_thread *thread, const struct task_stat *stat,
		    struct sample_timing timing);

/* Leaves a stopped thread alone from now until the call that is being restarted has returned. */
void running_hold(struct target_thread *thread, const struct syscall_verdict *verdict, int64_t now_ns);

/* Closes the thread's perf event, if it has one, and reports a sample that was still awaited from it. */
void running_finish(struct sampler_state *sampler, struct target_thread *thread);

/* The same without the sample, which would be of a program that exec has replaced. */
void running_discard(struct sampler_state *sampler, struct target_thread *thread);
