/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the collector keeps for each process and thread.  The sampler thread creates these in hooks.c, and
 * names them in its events as their owners.  It sets the first members of each, which then never change.
 * The rest belong to the collector thread, which also frees them.
 */
#pragma once

#include <sys/queue.h>

#include "collect/time_account.h"
#include "profile/profile.h"

struct tracked_process {
	struct thread_table *table;
	pid_t pid;
	struct unwind_process *unwind;

	LIST_ENTRY(tracked_process) link;
	struct thread names; /* what its threads' entries share */
	struct runtime_tasks *tasks;
};

struct tracked_thread {
	struct tracked_process *process;
	pid_t tid;
	struct unwind_thread *unwind;
	struct blame_thread *blame;

	LIST_ENTRY(tracked_thread) link;
	struct thread entry;
	thread_id id; /* 0 until its first sample */
	int64_t first_sample_ns;
	bool ran;
	stack_id run_stack, run_kernel_stack; /* of the last sample that found it running */
	struct time_account account;

	/* Its last sample: */
	struct sample_timing timing;
	activity_id activity;
	stack_id stack;
	bool unaccounted;	/* it is not in the account yet, since blame may still complete it */
	bool replaces_previous; /* it gets the time of the sample before it too */
	bool incomplete;	/* its stack is lost, or a retry may improve it */
	bool stack_pending;	/* see STACK_COMING */
	bool may_rename;	/* see symbolizer_may_rename */
	int64_t rename_after_ns;
};
