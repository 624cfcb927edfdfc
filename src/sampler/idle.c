/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/idle.h"

#include "base/clock.h"
#include "sampler/running.h"
#include "sampler/target_set.h"
#include "sampler/visit.h"

/* Up to so many threads are all visited at each tick, which is exact. */
enum { FEW_THREADS = 64 };

/* How long a thread sleeps before it goes cold: if never seen to wake, and else among FEW_THREADS. */
#define FIRST_PATIENCE_NS (20 * NS_PER_MS)
#define PATIENCE_NS (10 * NS_PER_S)

/* A busy thread's progress can hide a short run of another.  After so long in doubt, sweep slowly. */
#define DOUBT_NS (200 * NS_PER_MS)
#define LONGEST_CLOCK_GAP_NS (100 * NS_PER_MS)

enum {
	CLOCK_THRIFT = 600, /* with no sign of life, the clocks get one part in so many of the time */
	ROUTINE_VISITS = 8, /* a tick */
};

void idle_consider(struct sampler_state *sampler, struct target_thread *thread)
{
	int64_t patience_ns = sampler->threads.count > MANY_THREADS ? 0 : FIRST_PATIENCE_NS;
	struct sleepers *sleepers = &thread->process->sleepers;

	if (sampler->threads.count <= FEW_THREADS || !sampler->has_schedstat || !thread->sample_valid ||
	    thread->requests || thread->pending.active || !thread->name_checked ||
	    sampler->options.mode == CAPTURE_STOP_ALL || sampler->options.once)
		return;
	if (thread->woke)
		patience_ns = PATIENCE_NS * FEW_THREADS / (int64_t)MAX(sampler->hot_count, FEW_THREADS);
	if (thread->valid_until_ns - thread->sampled_ns < patience_ns)
		return;
	target_thread_close_files(sampler, thread);
	running_discard(sampler, thread);
	target_set_move(sampler, thread, TIER_COLD);
	/* The latest to have run is the likeliest to run again. */
	if (thread->woke) {
		TAILQ_REMOVE(&sleepers->cold, thread, link);
		TAILQ_INSERT_HEAD(&sleepers->cold, thread, link);
		sleepers->sweep_left += sleepers->sweep_left > 0;
	}
}

/* If all that is runnable in the system is the worker and the threads that it knows to be, no sleeper is. */
static bool stranger_is_runnable(const struct sampler_state *sampler)
{
	return sampler->load.runnable != sampler->runnable_before + 1;
}

/* Reading a clock costs by the thread. */
void idle_read_clocks(struct sampler_state *sampler)
{
	bool early = sampler->tick_ns < sampler->clocks_due_ns;

	if (!sampler->cold_count || !sampler->initial_scan_done)
		return;
	if (early &&
	    !(stranger_is_runnable(sampler) && token_bucket_left(&sampler->clocking, sampler->tick_ns) > 0))
		return;

	int64_t began_ns = clock_thread_cpu_ns();

	table_each(struct target_process_entry, entry, &sampler->processes) {
		struct target_process *process = entry->process;

		if (!process->sleepers.count)
			continue;
		if (!process->sleepers.has_clock)
			process->sleepers.has_clock =
				clock_getcpuclockid(process->pid, &process->sleepers.clock) == 0;
		process->sleepers.clock_ns =
			process->sleepers.has_clock ? clock_read_ns(process->sleepers.clock) : -1;
		process->sleepers.since_clock_ns = 0;
		process->sleepers.partly_read = false;
	}

	int64_t cost_ns = clock_thread_cpu_ns() - began_ns;

	sampler->clocked_ns = sampler->tick_ns;
	if (early)
		token_bucket_spend(&sampler->clocking, cost_ns);
	sampler->clocks_due_ns = sampler->tick_ns + MIN(CLOCK_THRIFT * cost_ns, LONGEST_CLOCK_GAP_NS);
}

static void begin_sweep(struct sleepers *sleepers, int64_t unexplained_ns, int64_t now_ns)
{
	sleepers->routine_sweep = unexplained_ns <= 0;
	sleepers->first_sweep =
		!sleepers->unexplained_since_ns && !sleepers->partly_read && !sleepers->routine_sweep;
	sleepers->sure_sweep = !sleepers->partly_read && unexplained_ns > 0 && unexplained_ns < INT64_MAX;
	sleepers->unexplained_ns = unexplained_ns;
	sleepers->sweep_left = sleepers->count;
	if (!sleepers->unexplained_since_ns && !sleepers->routine_sweep)
		sleepers->unexplained_since_ns = now_ns;
}

static void mark_unread(const struct sampler_state *sampler, const struct target_thread_list *list)
{
	const struct target_thread *thread;

	TAILQ_FOREACH(thread, list, link)
		thread->process->sleepers.partly_read |= thread->read_ns != sampler->tick_ns;
}

/*
 * If all the other threads were read after the clock, what they leave unexplained is never too
 * much.  Only that may be written off in the end: any excess would hide later wakings for good.
 */
static void weigh_clock(const struct sampler_state *sampler, struct sleepers *sleepers)
{
	int64_t unexplained_ns = sleepers->clock_ns - (sleepers->known_run_ns - sleepers->since_clock_ns) -
				 sleepers->offset_ns;
	bool sweeping = sleepers->sweep_left && !sleepers->routine_sweep;

	if (sleepers->clock_ns < 0) /* the process has gone */
		unexplained_ns = INT64_MAX;
	sleepers->clock_ns = 0;
	if (unexplained_ns > 0 && sleepers->partly_read &&
	    sampler->tick_ns - sleepers->explained_ns < LONGEST_CLOCK_GAP_NS)
		return;
	if (unexplained_ns == 0) {
		sleepers->explained_ns = sampler->tick_ns;
		sleepers->unexplained_since_ns = 0;
		sleepers->sweep_left = 0;
	} else if (unexplained_ns > 0 ?
			   !sweeping :
			   !sleepers->sweep_left && sampler->tick_ns - sleepers->explained_ns > DOUBT_NS) {
		begin_sweep(sleepers, unexplained_ns, sampler->tick_ns);
	}
}

void idle_date_waking(struct sampler_state *sampler, struct target_thread *thread, int64_t ran_ns,
		      struct sample_timing *timing)
{
	struct sleepers *sleepers = &thread->process->sleepers;

	target_set_move(sampler, thread, TIER_HOT);
	thread->valid_until_ns = MAX(thread->valid_until_ns, sleepers->explained_ns);
	if (!sleepers->sweep_left || sleepers->routine_sweep)
		return;
	sleepers->unexplained_ns -= ran_ns;
	if (sleepers->unexplained_ns > 0)
		return;
	sleepers->sweep_left = 0;

	/* Short of a coincidence, this is the thread that stirred the clock, however long it took to find. */
	if (sleepers->first_sweep && sleepers->unexplained_since_ns > thread->valid_until_ns) {
		timing->run_unseen = sleepers->unexplained_since_ns + ran_ns < timing->time_ns;
		timing->time_ns = MIN(sleepers->unexplained_since_ns + ran_ns, timing->time_ns);
	}
}

static void sweep_one(struct sampler_state *sampler, struct sleepers *sleepers)
{
	struct target_thread *thread = TAILQ_FIRST(&sleepers->cold);

	if (thread) {
		target_set_move(sampler, thread, TIER_COLD);
		thread->valid_until_ns = MAX(thread->valid_until_ns, sleepers->explained_ns);
		visit(sampler, thread, false);
	}
	if (!sleepers->sweep_left)
		return;
	sleepers->sweep_left = thread ? sleepers->sweep_left - 1 : 0;
	/* What no thread explains was used by threads that have gone, or that we never saw. */
	if (!sleepers->sweep_left && sleepers->unexplained_ns > 0 && sleepers->sure_sweep)
		sleepers->offset_ns += sleepers->unexplained_ns;
}

/* A sleeper is known to have run. */
static void sweep_in_haste(struct sampler_state *sampler, struct sleepers *sleepers, int64_t deadline_ns)
{
	if (!sleepers->sweep_left || sleepers->routine_sweep)
		return;

	int64_t began_ns = clock_thread_cpu_ns();

	while (sleepers->sweep_left && clock_now_ns() < deadline_ns)
		sweep_one(sampler, sleepers);
	token_bucket_spend(&sampler->sweeping, clock_thread_cpu_ns() - began_ns);
}

void idle_sweep(struct sampler_state *sampler)
{
	if (!sampler->cold_count)
		return;

	int64_t now_ns = clock_now_ns();
	int64_t deadline_ns =
		now_ns + MIN(token_bucket_left(&sampler->sweeping, now_ns), sampler->period_ns / 2);
	uint32_t count = sampler->processes.count, first = sampler->sweep_cursor++;
	unsigned routine_left = ROUTINE_VISITS;

	if (sampler->clocked_ns == sampler->tick_ns) {
		mark_unread(sampler, &sampler->hot);
		mark_unread(sampler, &sampler->fresh);
	}
	for (uint32_t i = 0; i < count; i++) {
		struct sleepers *sleepers = &target_set_process_at(sampler, (first + i) % count)->sleepers;

		if (sleepers->clock_ns)
			weigh_clock(sampler, sleepers);
		for (; sleepers->sweep_left && routine_left; routine_left--)
			sweep_one(sampler, sleepers);
		sweep_in_haste(sampler, sleepers, deadline_ns);
	}
}
