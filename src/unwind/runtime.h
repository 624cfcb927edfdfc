/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The interface to language runtimes.  Each is a folder of runtimes/ that fills in a struct runtime_ops,
 * and a row of the list in runtimes/runtimes.c.  Every process gets an instance of every runtime, which
 * must find out for itself whether it is in use there, and cost next to nothing if it is not.  It does so on
 * the collector thread, and publishes the result for the sampler thread, as runtimes/go/ does.
 * The names of its start-up code and of its waits go in analysis/frame_class.c and analysis/classify.c.
 *
 * An interpreter copies its own frames in copy_stacks, and in name_frames puts them among the native ones
 * by their stack addresses.  A JIT compiler steps over its generated code, and replaces those frames in
 * name_frames.  Both make their frames with script_frames.h, and find images with symbols/exports.h.
 */
#pragma once

#include "base/array.h"
#include "process/runtime_wait.h"
#include "unwind/unwind_types.h"

struct walk;

enum step {
	STEP_DECLINED, /* this method does not apply to the frame, and the registers are as they were */
	STEP_MOVED,    /* the registers are now the caller's */
	STEP_ROOT,     /* the frame has no caller */
	STEP_LOST,     /* the frame has a caller, which cannot be found */
};

/* Whether the code at an address is a runtime's own, in rising order. */
enum runtime_claim {
	RUNTIME_CLAIM_NONE,
	RUNTIME_CLAIM_MAYBE,   /* a return address into it is accepted even if it follows no call */
	RUNTIME_CLAIM_CERTAIN, /* besides, a guessed caller counts as valid once its walk gets here */
};

/* A task is what a runtime schedules on threads, such as a goroutine.  A parked one is on no thread. */
struct runtime_task {
	const struct unwind_result *stack; /* NULL if it kept changing while it was read */
	const char *reason; /* the runtime's word for its wait; NULL if it is waiting for CPU */
};

#define RUNTIME_UNKNOWN_REASON "parked"

struct runtime_scan {
	enum { RUNTIME_SCAN_DONE, RUNTIME_SCAN_GONE, RUNTIME_SCAN_STUCK } outcome;
	uint64_t visited, population; /* each visited task represents population / visited of them */
	int64_t cpu_ns;		      /* what the scan cost */
};

/* For the collector thread.  None of these stops the target. */
struct runtime_task_ops {
	const char *noun; /* singular: "goroutine" */

	/* Whether the process has tasks that can be read. */
	bool (*present)(void *process);
	/* Whether a thread with this stack is running a task. */
	bool (*is_on_thread)(void *process, const struct unwind_result *stack);
	/* Visits tasks in a fair order until done or `budget_ns` of CPU time is spent; reports the parked. */
	struct runtime_scan (*scan)(void *process, int64_t budget_ns,
				    void (*found)(void *context, const struct runtime_task *task),
				    void *context);
};

/* `process` is what `create` returned.  Only `create` and `destroy` are required. */
struct runtime_ops {
	/*
	 * THE SAMPLER THREAD runs the first six, so they must obey process/guard.h: hold no lock, since the
	 * thread may exit within any read of the target.  They must not wait for the collector thread.
	 */
	void *(*create)(struct unwind_process *process);
	/*
	 * Adds what the runtime will need to each snapshot, as regions and attachments.  The thread may be
	 * stopped, so every system call counts; or, for a sample by perf, it may have run on since.  True if
	 * the stack at SP has been copied.
	 */
	bool (*copy_stacks)(void *process, void *thread, struct snapshot *snapshot);
	/* Like copy_stacks, for what is found through the stack's copy, which the snapshot has by now. */
	void (*copy_from_stack)(void *process, struct snapshot *snapshot);
	/* For a snapshot that was filled `during_stop`, once the thread runs again: reads what could wait. */
	void (*finish_copy)(void *process, struct snapshot *snapshot);
	/* True once the runtime is known to be in use, if samples by perf cannot give its stacks whole. */
	bool (*needs_stop)(const void *process);
	/*
	 * Instead of needs_stop, for a runtime that knows what a running thread is doing.  It is asked once
	 * in each visit that finds the thread running, and again just before an interrupt.
	 */
	enum stop_advice (*advise_stop)(void *process, void *thread, pid_t tid);
	/*
	 * After copy_stacks, for a thread that waits on the futex at this address, and that is not stopped.
	 * True if the wait is on an object of the runtime's.  `wait` comes zeroed but for its `process`.
	 */
	bool (*explain_wait)(void *process, void *thread, const struct snapshot *snapshot, uint64_t futex,
			     struct runtime_wait *wait);
	bool reads_scripts;  /* so --frames native leaves the runtime out */
	size_t thread_bytes; /* the size of `thread`, which starts zeroed */

	/* THE COLLECTOR THREAD runs the rest.  It reads the target only through late_read.h or stuck.h. */
	void (*destroy)(void *process);
	/* For each new image: its table of functions, or NULL.  See symbols/image.h. */
	struct name_table *(*open_name_table)(const struct image *image);
	enum runtime_claim (*claim)(const struct image *image, uint64_t address);
	/* Before each walk, with its state as for `step`.  Only one walk is in progress at a time. */
	void (*begin_walk)(struct walk *walk);
	/*
	 * Gets each frame in generated code, a script runtime or an image with a name table, before the
	 * native rules do.
	 * It moves on with walk_move, and finds its state in walk->runtime_process and walk->runtime_thread.
	 */
	enum step (*step)(struct walk *walk);
	/* Like `step`, for any frame whose caller was not found: goes on from further up, after a gap. */
	enum step (*resume)(struct walk *walk);
	/* For generated code with frame pointer `fp`: the caller's SP if that is not `usual_sp`, else 0. */
	uint64_t (*caller_sp)(const struct walk *walk, uint64_t fp, uint64_t usual_sp);
	/*
	 * After each walk, with its state as for `step`.  It adds script frames with walk_splice, or gives
	 * the frames that it names `runtime` and a cookie.  Callers cache a cookie's description, so it must
	 * never have two meanings in a run: see unwinder.cookie_serial.
	 */
	void (*name_frames)(const struct runtime *runtime, struct walk *walk);
	/* As symbols_describe, for a cookie of the latest walk.  It gives at least one frame. */
	size_t (*describe)(void *process, uint64_t cookie, struct source_frame *frames, size_t limit);
	/* After name_frames: the runtime's name for the thread, or NULL if this walk did not find one. */
	const char *(*thread_name)(void *process, void *thread);
	const struct runtime_task_ops *tasks;
};

/* A runtime's instance for one process. */
struct runtime {
	const struct runtime_ops *ops;
	void *process;
};

typedef ARRAY(struct runtime) runtime_list;
