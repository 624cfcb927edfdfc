/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/idle.h"

#include "base/clock.h"
#include "sampler/perf_sampling.h"
#include "sampler/target_set.h"
#include "sampler/target_thread.h"

/* With no more threads than this, all are visited at each tick, which is exact. */
enum { FEW_THREADS = 64 };

/* How long a thread must sleep to go cold.  COLD_IF_WOKE_NS shrinks as the hot threads exceed FEW_THREADS. */
#define COLD_IF_NEVER_WOKE_NS (20 * NS_PER_MS)
#define COLD_IF_WOKE_NS (10 * NS_PER_S)

/* A busy thread's progress can hide a short run of another.  After this long in doubt, sweep slowly. */
#define DOUBT_NS (200 * NS_PER_MS)

/* An inexact sweep is put off for this long, in case a later tick reads all the hot threads. */
#define INEXACT_DELAY_NS (100 * NS_PER_MS)

void idle_consider(struct sampler_state *sampler, struct target_thread *thread)
{
	int64_t sleep_ns = sampler->threads.count > MANY_THREADS ? 0 : COLD_IF_NEVER_WOKE_NS;
	struct idle_watch *idle = &thread->process->idle;

	if (sampler->threads.count <= FEW_THREADS || !sampler->has_schedstat ||
	    sampler->policy.visit_everyone || thread->state != TARGET_ASLEEP || thread->retry_hints ||
	    !thread->name_checked)
		return;
	if (thread->woke)
		sleep_ns = COLD_IF_WOKE_NS * FEW_THREADS / (int64_t)MAX(sampler->hot_count, FEW_THREADS);
	if (thread->last.valid_until_ns - thread->last.time_ns < sleep_ns)
		return;
	target_thread_close_files(sampler, thread);
	perf_sampling_finish(sampler, thread);
	target_set_move(sampler, thread, TIER_COLD);
	/* The thread that ran last is the likeliest to run again, so sweeps begin with it. */
	if (thread->woke) {
		target_set_move_to_front(sampler, thread);
		idle->sweep_left += idle->sweep_left > 0;
	}
}

/* The run time that a thread brings along may have been written off, as that of no known thread. */
void idle_note_new_thread(const struct target_thread *thread)
{
	struct idle_watch *idle = &thread->process->idle;

	idle->offset_ns = MAX(idle->offset_ns - thread->proc.times.run_ns, 0);
}

/* If the system's runnable threads are just the sampler and the hot ones, no cold thread is awake. */
static bool unknown_thread_is_runnable(const struct sampler_state *sampler)
{
	return sampler->load.runnable != sampler->runnable_before + 1;
}

/* The kernel sums over all of a process's threads to read its clock: some 30 us for 1,000. */
void idle_read_clocks(struct sampler_state *sampler)
{
	bool early = sampler->tick_ns < sampler->budget.clocks.ready_ns;

	if (!sampler->cold_count || !sampler->initial_scan_done)
		return;
	if (early && !(unknown_thread_is_runnable(sampler) &&
		       token_bucket_left(&sampler->budget.early_clocks, sampler->tick_ns) > 0))
		return;

	int64_t began_ns = clock_thread_cpu_ns();

	table_each(struct target_entry, entry, &sampler->processes) {
		struct target_process *process = entry->target;
		struct idle_watch *idle = &process->idle;

		if (!process->cold_count)
			continue;
		if (!idle->clock && clock_getcpuclockid(process->pid, &idle->clock))
			idle->clock = 0;
		idle->clock_ns = idle->clock ? clock_read_ns(idle->clock) : -1;
		idle->run_before_stops_ns = process->run_before_stops_ns;
		idle->partly_read = false;
	}

	int64_t cost_ns = clock_thread_cpu_ns() - began_ns;

	sampler->clocks_read_ns = sampler->tick_ns;
	if (early)
		token_bucket_spend(&sampler->budget.early_clocks, cost_ns);
	else
		token_bucket_charge(&sampler->budget.clocks, sampler->tick_ns, cost_ns);
}

bool idle_sweep_is_urgent(const struct target_process *process)
{
	return process->idle.sweep_left && process->idle.sweep != SWEEP_ROUTINE;
}

static void begin_sweep(struct target_process *process, int64_t unexplained_ns, int64_t now_ns)
{
	struct idle_watch *idle = &process->idle;

	if (unexplained_ns < 0)
		idle->sweep = SWEEP_ROUTINE;
	else if (idle->partly_read || unexplained_ns == INT64_MAX)
		idle->sweep = SWEEP_INEXACT;
	else
		idle->sweep = idle->unexplained_since_ns ? SWEEP_EXACT : SWEEP_FIRST;
	idle->sweep_run_ns = unexplained_ns;
	idle->sweep_left = process->cold_count;
	if (!idle->unexplained_since_ns && idle->sweep != SWEEP_ROUTINE)
		idle->unexplained_since_ns = now_ns;
}

/*
 * If all the hot threads were read after the clock, what they leave unexplained is never an
 * overestimate.  Only then may it be written off: any excess would hide later wakings for good.
 */
static void compare_clock(struct target_process *process, int64_t now_ns)
{
	struct idle_watch *idle = &process->idle;
	int64_t after_clock_ns = process->run_before_stops_ns - idle->run_before_stops_ns;
	int64_t unexplained_ns = idle->clock_ns - (process->known_run_ns - after_clock_ns) - idle->offset_ns;
	int64_t doubt_ns = now_ns - idle->explained_ns;

	if (idle->clock_ns < 0) /* the process has gone */
		unexplained_ns = INT64_MAX;
	idle->clock_ns = 0;
	if (unexplained_ns == 0) {
		idle->explained_ns = now_ns;
		idle->unexplained_since_ns = 0;
		idle->sweep_left = 0;
	} else if (unexplained_ns < 0) {
		if (!idle->sweep_left && doubt_ns > DOUBT_NS)
			begin_sweep(process, unexplained_ns, now_ns);
	} else if (!idle_sweep_is_urgent(process) && (!idle->partly_read || doubt_ns >= INEXACT_DELAY_NS)) {
		begin_sweep(process, unexplained_ns, now_ns);
	}
}

static void mark_unread(const struct sampler_state *sampler, const struct target_thread_list *list)
{
	const struct target_thread *thread;

	TAILQ_FOREACH(thread, list, link)
		thread->process->idle.partly_read |= thread->proc.times_tick_ns != sampler->tick_ns;
}

void idle_compare_clocks(struct sampler_state *sampler)
{
	if (sampler->clocks_read_ns != sampler->tick_ns)
		return;
	mark_unread(sampler, &sampler->hot);
	mark_unread(sampler, &sampler->fresh);
	table_each(struct target_entry, entry, &sampler->processes) {
		struct target_process *process = entry->target;

		if (process->idle.clock_ns)
			compare_clock(process, sampler->tick_ns);
	}
}

void idle_date_waking(struct sampler_state *sampler, struct target_thread *thread, int64_t ran_ns,
		      struct sample_timing *timing)
{
	struct idle_watch *idle = &thread->process->idle;

	target_set_move(sampler, thread, TIER_HOT);
	target_thread_confirm(thread, idle->explained_ns);
	if (!idle_sweep_is_urgent(thread->process))
		return;
	idle->sweep_run_ns -= ran_ns;
	if (idle->sweep_run_ns > 0)
		return;
	idle->sweep_left = 0;

	/* Barring a coincidence, this thread woke when the clock first moved, however late it was found. */
	if (idle->sweep == SWEEP_FIRST && idle->unexplained_since_ns > thread->last.valid_until_ns)
		timing->time_ns = MIN(idle->unexplained_since_ns + ran_ns, timing->time_ns);
}

struct target_thread *idle_sweep_next(struct sampler_state *sampler, struct target_process *process)
{
	struct target_thread *thread = TAILQ_FIRST(&process->cold);

	if (thread) {
		target_set_move(sampler, thread, TIER_COLD);
		target_thread_confirm(thread, process->idle.explained_ns);
	} else {
		process->idle.sweep_left = 1;
	}
	return thread;
}

void idle_sweep_advance(struct target_process *process)
{
	struct idle_watch *idle = &process->idle;

	/* What a whole sweep leaves unexplained was used by threads that have gone, or were never seen. */
	if (idle->sweep_left && --idle->sweep_left == 0 && idle->sweep >= SWEEP_EXACT)
		idle->offset_ns += idle->sweep_run_ns;
}
