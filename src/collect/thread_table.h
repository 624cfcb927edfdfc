/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The collector's processes and threads.  A sample is unwound and named, completed by blame at the end of
 * its tick, and given to the thread's time account, whose intervals become the profile's spans.
 */
#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "collect/blame.h"
#include "collect/config.h"
#include "collect/runtime_tasks.h"
#include "collect/time_account.h"

/*
 * The sampler thread creates the next two structs in hooks.c, and names them in its events as their owners.
 * It sets the first members of each, which then never change.  The rest belong to the collector thread,
 * which also frees the structs.
 */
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
	thread_id id;		/* 0 until its first sample */
	string_id runtime_name; /* the last that a walk found */
	int64_t first_sample_ns;
	bool ran;
	stack_id run_stack, run_kernel_stack; /* of the last sample that found it running */
	stack_id queued_stack;		      /* of the last that found it waiting for CPU */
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

	/* If it has had extra samples since, as a lock's owner: until when the sample above held.  Else 0. */
	int64_t held_until_ns;
};

/* Asks the sampler for a better sample of a thread, as sampler_request does. */
struct retry_channel {
	void (*request)(void *context, pid_t tid, enum retry_hint hint);
	void *context;
};

struct thread_table {
	const struct collect_config *config;
	struct profile *profile;
	struct symbolizer *symbolizer;
	struct blame *blame; /* NULL if neither waits nor kernel frames are wanted */
	struct retry_channel retries;

	_Atomic(struct wake_join *) wakers; /* NULL unless they are being found; any thread may read it */

	int64_t start_ns, tick_ns;
	struct account_config accounting;
	struct runtime_tasks_shared tasks;
	atomic_bool skip_unwinding; /* any thread may set it: later stacks count as lost */

	LIST_HEAD(, tracked_process) processes;
	LIST_HEAD(, tracked_thread) threads;
	ARRAY(struct tracked_thread *) unaccounted;
	unsigned retries_sent, stacks_pending;
	bool found_tasks;
	stack_id lost, running; /* the stacks of those markers */
	ARRAY(bool) truncated;	/* by stack id */

	/* For the profile's summary: */
	int64_t process_count, thread_count, samples, samples_lost, samples_truncated, sampled_cpu_us;
};

/* A time of clock_now_ns as the profile counts it, from the start of the run. */
static inline int64_t thread_table_run_us(const struct thread_table *table, int64_t time_ns)
{
	return (time_ns - table->start_ns) / NS_PER_US;
}

/* The caller has set the members up to `retries`. */
void thread_table_init(struct thread_table *table);
void thread_table_deinit(struct thread_table *table);

/* Each takes an event of its kind. */
void thread_table_take_names(const struct event *event);
void thread_table_take_sample(const struct event *event);
void thread_table_take_stack(const struct event *event);
void thread_table_take_thread_gone(const struct event *event);
void thread_table_take_process_gone(const struct event *event);
void thread_table_take_tick(struct thread_table *table, const struct event *event);

/* Puts the accounts' time into the profile, and that of sleeps in progress up to the horizon.  Returns their
 * number. */
uint32_t thread_table_flush(struct thread_table *table, int64_t horizon_ns);

/* Counts each process's parked tasks up to that time. */
void thread_table_advance_tasks(struct thread_table *table, int64_t now_ns, uint32_t ticks);

/* For compact_profile, right after a tick. */
void thread_table_renumber(struct thread_table *table, struct copier *copier);
