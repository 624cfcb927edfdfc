/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/tick.h"

#include <sched.h>

#include "base/clock.h"
#include "sampler/discovery.h"
#include "sampler/exited_cpu.h"
#include "sampler/idle.h"
#include "sampler/interrupts.h"
#include "sampler/perf_sampling.h"
#include "sampler/target_set.h"
#include "sampler/target_thread.h"
#include "sampler/tick_timer.h"
#include "sampler/visit.h"

#define RECHECK_NS (20 * NS_PER_MS)	   /* between thorough visits to sleepers, one at a time */
#define COLD_RECHECK_NS (200 * NS_PER_MS)  /* the same interval, once some threads are cold */
#define RECHECK_ROUND_NS (100 * NS_PER_MS) /* the least time between two to the same thread */
#define NAME_SETTLES_NS (15 * NS_PER_MS)   /* a thread is often named just after it is started */
#define FINISH_NS NS_PER_S
#define MAX_INITIAL_SCAN_NS (10 * NS_PER_S)
#define CPU_CHANGE_NS (20 * NS_PER_MS) /* the least time between the sampler's moves to another CPU */

enum {
	/* Whatever the budget, a tick takes MIN_SAMPLES samples, if it finds them within MAX_FREE_VISITS. */
	MIN_SAMPLES = 6,
	MAX_FREE_VISITS = 96,
	MANY_ACTIVE = 32, /* above this many active threads no tick sees them all, so it may take fewer */
	MIN_SAMPLES_OF_MANY = 2,
	MIN_FIRST_VISITS = 16, /* to new threads, in each tick */
	ROUTINE_SWEEP_VISITS = 8,
	VISITS_PER_SERVE = 8, /* between polls for stopped threads */
	MAX_SEARCHES = 2,     /* for new threads, in each tick */
	CPU_CHANGE_PERIODS = 10,
};

/* Reports that a tick begins, and so that the one before is complete. */
static void begin_tick(struct sampler_state *sampler, int64_t now_ns, bool last)
{
	struct event event = { .kind = EVENT_TICK,
			       .time_ns = now_ns,
			       .probe_data = sampler->tick_probe_data };

	sampler_state_note_progress(sampler, now_ns);
	sampler->previous_tick_ns = sampler->tick_ns;
	sampler->tick_ns = now_ns;
	sampler->tick_probe_data = NULL;
	event.tick.counts = sampler->counts;
	event.tick.awaited = sampler->traced.count + sampler_state_fresh_count(sampler);
	event.tick.has_times = sampler->has_schedstat;
	event.tick.last = last;
	event.tick.steal_share = sampler->load.steal_share;
	event_queue_push(&sampler->events, &event);
}

/* A thread that has stopped must not wait for the rest of the tick. */
static void serve_meanwhile(struct sampler_state *sampler)
{
	if (sampler->traced.count && !sampler->policy.stop_together)
		interrupts_serve(sampler);
}

static enum visit_result visit_hot(struct sampler_state *sampler, struct target_thread *thread)
{
	bool sampled = thread->last.time_ns;
	bool check_name =
		sampled && !thread->name_checked && sampler->tick_ns - thread->last.time_ns > NAME_SETTLES_NS;

	thread->name_checked |= check_name;
	target_set_move(sampler, thread, TIER_HOT);
	if (sampler->policy.once && sampled && !thread->retry_hints && thread->last.stack != STACK_COMING)
		return VISIT_UNCHANGED;

	if (thread->extra_sample)
		target_thread_resample(thread);
	thread->extra_sample = false;

	enum visit_result result = visit(sampler, thread, check_name);

	if (result == VISIT_GONE)
		return result;
	if (target_state_is_traced(thread->state) || sample_state_runnable(thread->last.state)) {
		sampler->runnable++;
		sampler->shares_cpu_with_target |= thread->proc.cpu == sched_getcpu();
	}
	idle_consider(sampler, thread);
	return result;
}

/*
 * Samples taken because a thread owns a lock would overstate its time with that lock.  So they are marked as
 * extra, and the thread keeps its place in the queue.
 */
static enum visit_result visit_lock_owner(struct sampler_state *sampler, pid_t tid, bool unsampled)
{
	struct target_thread *thread = sampler_state_thread(sampler, tid);

	if (!thread || thread->tier == TIER_FRESH || target_state_is_traced(thread->state))
		return VISIT_UNCHANGED;
	if (unsampled)
		target_thread_accept_retry(sampler, thread, RETRY_MEMORY);
	if (sampler->policy.once && !thread->retry_hints)
		return VISIT_UNCHANGED;
	/* Its own visit in this tick may have found it with the lock already. */
	if (!unsampled && thread->proc.times_tick_ns == sampler->tick_ns)
		return VISIT_UNCHANGED;

	bool was_extra_sample = thread->extra_sample;

	thread->extra_sample = true;

	enum visit_result result = visit(sampler, thread, false);

	if (result == VISIT_UNCHANGED)
		thread->extra_sample &= was_extra_sample;
	else if (result == VISIT_SAMPLED && thread->tier == TIER_COLD)
		target_set_move(sampler, thread, TIER_HOT);
	return result;
}

/* A lock's owner is sampled just after the lock is read, however many other threads the tick skips. */
static void visit_lock_owners(struct sampler_state *sampler, bool added)
{
	const struct sampler_hooks *hooks = &sampler->options.hooks;
	int64_t began_ns = clock_now_ns(), budget_ns = token_bucket_left(&sampler->budget.visits, began_ns);
	int64_t deadline_ns = began_ns + MIN(budget_ns, sampler->period_ns / 2) / 2;
	size_t sampled = 0;
	bool unsampled;

	while (hooks->next_lock_owner && !sampler->stuck_workers &&
	       (sampler->policy.visit_everyone || sampled < MIN_SAMPLES || clock_now_ns() < deadline_ns)) {
		pid_t tid = hooks->next_lock_owner(hooks->context, added, &unsampled);

		if (!tid)
			break;
		sampled += visit_lock_owner(sampler, tid, unsampled) == VISIT_SAMPLED;
		serve_meanwhile(sampler);
	}
	token_bucket_spend(&sampler->budget.visits, clock_now_ns() - began_ns);
}

/* When time runs out, the next tick goes on where this one stopped, so all threads are visited as often. */
static void visit_hot_threads(struct sampler_state *sampler)
{
	int64_t began_ns = clock_now_ns(), budget_ns = token_bucket_left(&sampler->budget.visits, began_ns);
	int64_t deadline_ns = began_ns + MIN(budget_ns, sampler->period_ns / 2);
	size_t left = sampler->hot_count, sampled = 0;
	size_t least = sampler->active_estimate > MANY_ACTIVE ? MIN_SAMPLES_OF_MANY : MIN_SAMPLES;

	for (size_t visits = 1; left && sampler->hot_count; left--, visits++) {
		bool owed = sampler->policy.visit_everyone || (sampled < least && visits <= MAX_FREE_VISITS);

		if (!owed && clock_now_ns() > deadline_ns)
			break;
		bool changed = visit_hot(sampler, TAILQ_FIRST(&sampler->hot)) == VISIT_SAMPLED;

		sampled += changed;
		if (changed || visits % VISITS_PER_SERVE == 0)
			serve_meanwhile(sampler);
	}
	/* A moving average of this tick's samples, scaled up to the threads that it did not reach. */
	if (sampler->hot_count > left) {
		size_t active =
			(sampled + sampler->traced.count) * sampler->hot_count / (sampler->hot_count - left);

		sampler->active_estimate = (3 * sampler->active_estimate + active) / 4;
	}
	sampler->counts.ticks_thinned += left > 0 && TAILQ_EMPTY(&sampler->fresh);
	sampler->budget.visits.tokens_ns = MAX(budget_ns - (clock_now_ns() - began_ns), -sampler->period_ns);
}

/*
 * A first sample counts from the thread's start, so it can wait.  In a large process the
 * oldest and the newest threads tend to be the busy ones, so those are visited first.
 */
static void visit_fresh_threads(struct sampler_state *sampler, int64_t deadline_ns)
{
	bool from_both_ends =
		!sampler->initial_scan_done && !sampler->policy.once && sampler->threads.count > MANY_THREADS;

	for (size_t visits = 0; !TAILQ_EMPTY(&sampler->fresh); visits++) {
		if (visits >= MIN_FIRST_VISITS && clock_now_ns() > deadline_ns)
			break;
		visit_hot(sampler, visits % 2 && from_both_ends ?
					   TAILQ_LAST(&sampler->fresh, target_thread_list) :
					   TAILQ_FIRST(&sampler->fresh));
		serve_meanwhile(sampler);
	}
	sampler->initial_scan_done |=
		TAILQ_EMPTY(&sampler->fresh) || sampler->tick_ns - sampler->start_ns > MAX_INITIAL_SCAN_NS;
}

/* A thread that has gone may have left a successor, which may itself be gone by the next tick. */
static void find_new_threads(struct sampler_state *sampler, int64_t deadline_ns)
{
	int searches = 0;

	do {
		target_set_prune(sampler);
		discovery_search(sampler);
		visit_fresh_threads(sampler, deadline_ns);
	} while (sampler->needs_pruning && ++searches < MAX_SEARCHES);
}

static void sweep_one(struct sampler_state *sampler, struct target_process *process)
{
	struct target_thread *thread = idle_sweep_next(sampler, process);

	if (thread)
		visit(sampler, thread, false);
	idle_sweep_advance(process);
}

static void sweep_cold_threads(struct sampler_state *sampler)
{
	int64_t now_ns = clock_now_ns();
	int64_t deadline_ns =
		now_ns + MIN(token_bucket_left(&sampler->budget.sweeps, now_ns), sampler->period_ns / 2);
	uint32_t count = sampler->processes.count, first = sampler->sweep_cursor++;
	unsigned routine_left = ROUTINE_SWEEP_VISITS;

	idle_compare_clocks(sampler);
	for (uint32_t i = 0; i < count; i++) {
		struct target_process *process = sampler_state_at(&sampler->processes, (first + i) % count);

		for (; process->idle.sweep_left && routine_left; routine_left--)
			sweep_one(sampler, process);
		if (!idle_sweep_is_urgent(process))
			continue;

		int64_t began_ns = clock_thread_cpu_ns();

		while (process->idle.sweep_left && clock_now_ns() < deadline_ns)
			sweep_one(sampler, process);
		token_bucket_spend(&sampler->budget.sweeps, clock_thread_cpu_ns() - began_ns);
	}
}

/* A sleeper's times do not change if another thread renames it (odd_names.c), or if it wakes to no CPU. */
static void recheck_one_sleeper(struct sampler_state *sampler)
{
	if (sampler->tick_ns < sampler->recheck_due_ns || !sampler->threads.count || sampler->policy.once)
		return;
	sampler->recheck_due_ns =
		sampler->tick_ns + (sampler->cold_count ?
					    COLD_RECHECK_NS :
					    MAX(RECHECK_NS, RECHECK_ROUND_NS / sampler->threads.count));

	struct target_thread *thread =
		sampler_state_at(&sampler->threads, sampler->recheck_cursor++ % sampler->threads.count);

	if (!target_state_is_asleep(thread->state) || visit(sampler, thread, true) == VISIT_GONE ||
	    thread->tier != TIER_COLD)
		return;
	if (!target_state_is_asleep(thread->state))
		target_set_move(sampler, thread, TIER_HOT);
	target_thread_close_files(sampler, thread);
}

static void update_budget(struct sampler_state *sampler)
{
	const struct system_load *load = &sampler->load;

	if (sampler->tick_ns >= sampler->budget.proc_stat.ready_ns) {
		int64_t began_ns = clock_now_ns();

		system_load_read_stat(&sampler->load);
		token_bucket_charge(&sampler->budget.proc_stat, sampler->tick_ns, clock_now_ns() - began_ns);
	}
	sampler->budget.visits.rate = VISITS_SHARE;
	if (system_load_is_high(load))
		sampler->budget.visits.rate = MIN(VISITS_SHARE_PER_BUSY_CPU * load->cpus, VISITS_SHARE);
}

/* A real-time thread wakes on its last CPU, and preempts a target there even if another CPU is idle. */
static void leave_target_cpu(struct sampler_state *sampler)
{
	if (!sampler->shares_cpu_with_target || !system_load_has_idle_cpu(&sampler->load) ||
	    sampler->tick_ns < sampler->cpu_change_due_ns)
		return;
	sampler->cpu_change_due_ns =
		sampler->tick_ns + MAX(CPU_CHANGE_NS, CPU_CHANGE_PERIODS * sampler->period_ns);
	tick_timer_change_cpu();
}

void tick_take(struct sampler_state *sampler, int64_t now_ns)
{
	const struct sampler_hooks *hooks = &sampler->options.hooks;

	perf_sampling_follow_up(sampler, true);
	begin_tick(sampler, now_ns, false);
	sampler->stops_outstanding = sampler->traced.count > 0;
	sampler->runnable_before = sampler->runnable;
	sampler->runnable = 0;
	sampler->shares_cpu_with_target = false;
	discovery_begin_tick(sampler);
	idle_read_clocks(sampler);
	visit_hot_threads(sampler);
	visit_lock_owners(sampler, false);
	if (sampler->policy.stop_together)
		interrupts_serve_together(sampler);
	find_new_threads(sampler, now_ns + (sampler->policy.once ? FINISH_NS : sampler->period_ns / 2));
	if (sampler->cold_count)
		sweep_cold_threads(sampler);
	recheck_one_sleeper(sampler);
	if (sampler->policy.stop_together)
		interrupts_serve_together(sampler);
	visit_lock_owners(sampler, true);
	if (sampler->policy.stop_together)
		interrupts_serve_together(sampler);
	target_set_prune(sampler);
	sampler->tick_probe_data = hooks->probe_tick(hooks->context);
	exited_cpu_collect(sampler);
	update_budget(sampler);
	leave_target_cpu(sampler);
	sampler->tick_ended_ns = clock_now_ns();
}

void tick_pause(struct sampler_state *sampler)
{
	table_each(struct target_entry, entry, &sampler->threads)
		perf_sampling_finish(sampler, entry->target);
}

void tick_finish(struct sampler_state *sampler)
{
	target_set_list_all(sampler);
	visit_fresh_threads(sampler, clock_now_ns() + FINISH_NS);
	table_each(struct target_entry, entry, &sampler->threads)
		perf_sampling_settle(sampler, entry->target);
}

void tick_report_end(struct sampler_state *sampler, int64_t end_ns)
{
	begin_tick(sampler, end_ns, true);
	target_set_clear(sampler);
	begin_tick(sampler, end_ns, false);
}
