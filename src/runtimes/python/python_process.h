/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What is known of a process that may run Python, and of its threads. */
#pragma once

#include "process/task.h"
#include "runtimes/python/python_runtime.h"
#include "unwind/walk.h"

enum { PYTHON_THREAD_NAME_SIZE = 128 };

struct python_process {
	struct unwind_process *unwind;
	const struct python_runtime *_Atomic runtime; /* NULL unless it runs a Python that can be read */
	struct python_sampling *sampling;	      /* the sampler thread's, or NULL */

	/* The collector thread's: */
	ARRAY(struct python_runtime *) runtimes; /* one for each exec, since the sampler may still use any */
	uint64_t space_version;
	pid_t tid;		      /* of the last walk */
	struct python_survey *survey; /* or NULL */
	bool in_coroutine;	      /* the last walk met one */
	bool has_tasks;
	char sampled_name[PYTHON_THREAD_NAME_SIZE]; /* from the last walk's snapshot, or empty */
	uint64_t walks, unproven_walks;
};

struct python_thread {
	_Atomic pid_t inner_tid; /* see python_process_inner_tid */

	/* The sampler thread's: */
	bool had_frames;
	uint64_t site;		       /* where it was when advice on it was last asked for */
	int64_t site_ns, elsewhere_ns; /* when that was, and when it was last seen at another site */
	uint64_t advised_state;	       /* its thread state then, or 0 */
	bool in_call;

	/* The collector thread's: */
	bool in_python; /* the last walk met the evaluator */
	unsigned retries, name_searches;
};

/* A thread's id in its own PID namespace, or 0 if it has gone.  For either of wprof's threads. */
static inline pid_t python_process_inner_tid(const struct python_process *process,
					     struct python_thread *thread, pid_t tid)
{
	if (!thread->inner_tid)
		thread->inner_tid = task_read_inner_tid(process->unwind->pid, tid);
	return thread->inner_tid;
}
