/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One target thread: its state, its files in /proc, and its last sample. */
#pragma once

#include "sampler/sampler_state.h"

/* The only way that a thread's state changes.  Aborts on a transition that target_state.h forbids. */
void target_thread_change(struct target_thread *thread, enum target_change change);

/* These two return false if the thread has gone, and remember what they read in `thread->proc`. */
bool target_thread_read_times(struct sampler_state *sampler, struct target_thread *thread);
bool target_thread_read_stat(struct sampler_state *sampler, struct target_thread *thread,
			     struct task_stat *stat);

/* On failure, errno says why. */
bool target_thread_read_syscall(struct sampler_state *sampler, struct target_thread *thread,
				struct task_syscall *syscall);

/* As task_read_children and task_read_cmdline.  If the thread is a target, its file is kept open. */
void target_thread_read_children(struct sampler_state *sampler, pid_t pid, pid_t tid, pid_list *children);
void target_thread_read_cmdline(struct sampler_state *sampler, pid_t pid, pid_t tid, char *text, size_t size);

/* Closes the files that are read only when the thread has run. */
void target_thread_close_files(struct sampler_state *sampler, struct target_thread *thread);

/* Whether a thread has been given a CPU exactly once since its ptrace stop, as to resume a system call. */
bool target_thread_ran_once(const struct target_thread *thread);

/* For a thread whose scheduler times have changed since its last visit. */
void target_thread_note_run(struct target_thread *thread);

/* Records that the last sample still held at `time_ns`. */
void target_thread_confirm(struct target_thread *thread, int64_t time_ns);

/* Remembers a snapshot's SP, PC and system call, by which the same wait is recognised later. */
void target_thread_locate(struct target_thread *thread, const struct snapshot *snapshot);
bool target_thread_is_at(const struct target_thread *thread, uint64_t sp, uint64_t pc);

/* Makes the next visit take a sample even if the thread has not run. */
void target_thread_resample(struct target_thread *thread);

/* Has the thread sampled again in its present wait.  False if that is over, or was retried too often. */
bool target_thread_accept_retry(const struct sampler_state *sampler, struct target_thread *thread,
				enum retry_hint hint);

/* An empty snapshot of the thread, over the worker's scratch memory. */
struct snapshot target_thread_snapshot(struct sampler_state *sampler, const struct target_thread *thread);

/*
 * Queues a sample, and makes it the thread's last.  Takes over `probe_data` and the kernel frames.
 * With STACK_TAKEN the snapshot is cloned, or the stack becomes STACK_LOST if the queue is full.
 */
void target_thread_report(struct sampler_state *sampler, struct target_thread *thread,
			  enum target_change change, struct sample sample, void *probe_data);

/* In the same way, queues the stack that earlier samples said was coming. */
void target_thread_report_stack(struct sampler_state *sampler, struct target_thread *thread,
				struct sample sample);
