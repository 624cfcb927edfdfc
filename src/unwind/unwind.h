/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Turns a snapshot into its frames.
 *
 * The sampler thread creates the state of processes and threads, and calls unwind_copy_stack.  None
 * of that waits for a lock or loads a file.  Everything else is for the collector thread.
 */
#pragma once

#include "unwind/runtime.h"

/* `runtimes` ends with NULL, and must outlive the unwinder.  See runtime.h. */
struct unwinder *unwinder_create(struct symbols *symbols, enum unwind_engine engine,
				 const struct runtime_ops *const *runtimes);
void unwinder_destroy(struct unwinder *unwinder);

/* Empties the caches that grow in a long run.  The caller must keep no frame or image from before. */
void unwinder_forget(struct unwinder *unwinder);

/* The next of the runtimes' notes that has not been taken yet, or NULL. */
const char *unwinder_take_note(struct unwinder *unwinder);

/* When a runtime last read a target's memory for a walk, by clock_now_ns; or 0. */
int64_t unwinder_last_read_ns(const struct unwinder *unwinder);

/* A process is destroyed after its threads. */
struct unwind_process *unwind_process_create(struct unwinder *unwinder, pid_t pid);
void unwind_process_destroy(struct unwind_process *process);
struct unwind_thread *unwind_thread_create(struct unwind_process *process);
void unwind_thread_destroy(struct unwind_thread *thread);

/* Copies the memory that unwinding will need into a snapshot, which has its registers and maps already. */
void unwind_copy_stack(struct unwind_thread *thread, struct snapshot *snapshot);

/* Completes a snapshot that was filled `during_stop`, before any other is begun. */
void unwind_finish_copy(struct unwind_thread *thread, struct snapshot *snapshot);

/* For the sampler thread: whether the process has a runtime whose stacks perf events cannot give whole. */
bool unwind_process_needs_stop(const struct unwind_process *process);

/* These two are for the sampler thread as well.  See their operations in runtime.h. */
enum stop_advice unwind_advise_stop(struct unwind_thread *thread, pid_t tid);
bool unwind_explain_wait(struct unwind_thread *thread, const struct snapshot *snapshot,
			 struct runtime_wait *wait);

/* Works from the snapshot, so the process may have exited by now. */
struct unwind_result unwind(struct unwind_thread *thread, const struct snapshot *snapshot);

/* Right after `unwind`: the name that a runtime has for the thread, or NULL.  It lasts until the next. */
const char *unwind_thread_name(struct unwind_thread *thread);

/* As symbols_describe, for a frame of the latest result that is no gap. */
size_t unwind_describe(struct unwinder *unwinder, const struct unwind_frame *frame,
		       struct source_frame *frames, size_t limit);

/* These last as long as the process. */
struct address_space *unwind_process_space(const struct unwind_process *process);
const runtime_list *unwind_process_runtimes(const struct unwind_process *process);
