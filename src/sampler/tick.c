/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/tick.h"

#include <sched.h>

#include "base/clock.h"
#include "sampler/discovery.h"
#include "sampler/idle.h"
#include "sampler/interrupts.h"
#include "sampler/target_set.h"
#include "sampler/tick_timer.h"
#include "sampler/visit.h"

/*
 * The share of one processor that visits may take.  On a machine with none to spare
 * the target pays for all of it, so there it is a small part of the machine.
 */
#define VISITING_SHARE 0.3
#define VISITING_SHARE_PER_BUSY_PROCESSOR 0.006

#define RECHECK_NS (20 * NS_PER_MS)
#define COLD_RECHECK_NS (200 * NS_PER_MS)
#define NAME_SETTLES_NS (15 * NS_PER_MS)
#define FINISH_NS NS_PER_S
#define MAX_INITIAL_SCAN_NS (10 * NS_PER_S)
#define ASIDE_INTERVAL_NS (20 * NS_PER_MS)

/* So many threads are sampled in a tick whatever that costs.  A crowd is never seen whole anyway. */
enum { MIN_SAMPLES = 6, MIN_OF_CROWD = 2, CROWD = 32, MAX_TURNS = 96 };
enum { MIN_FRESH = 16, MAX_ROUNDS = 2 };

void tick_init(struct sampler_state *sampler)
{
	sampler->visiting = (struct token_bucket){ .share = VISITING_SHARE, .most_ns = 2 * NS_PER_MS };
	sampler->sweeping = (struct token_bucket){ .share = 0.03, .most_ns = 100 * NS_PER_MS };
	sampler->clocking = (struct token_bucket){ .share = 0.007, .most_ns = 3 * NS_PER_MS };
	sampler->mapping = (struct token_bucket){ .share = 0.005, .most_ns = 2 * NS_PER_MS };
	sampler->listing = (struct token_bucket){ .share = 0.02, .most_ns = 20 * NS_PER_MS };
	system_load_init(&sampler->load);
}

void tick_report(struct sampler_state *sampler, int64_t now_ns, void *probe_data, bool last)
{
	struct event event = { .kind = EVENT_TICK, .time_ns = now_ns, .probe_data = probe_data };

	event.tick.counts = sampler->counts;
	event.tick.awaited = sampler->pending.count + sampler_state_fresh_count(sampler);
	event.tick.idle_ns = now_ns - MAX(sampler->tick_ended_ns, sampler->start_ns);
	event.tick.has_times = sampler->has_schedstat;
	event.tick.last = last;
	event.tick.steal_share = sampler->load.steal_share;
	event_queue_push(&sampler->events, &event);
}

static bool must_see_all(const struct sampler_state *sampler)
{
	return sampler->options.once || sampler->options.mode == CAPTURE_STOP_ALL;
}

/* A thread that has stopped must not wait for the rest of the tick. */
static void serve_meanwhile(struct sampler_state *sampler)
{
	if (sampler->pending.count && sampler->options.mode != CAPTURE_STOP_ALL)
		interrupts_serve(sampler);
}

static enum visit_result visit_hot(struct sampler_state *sampler, struct target_thread *thread)
{
	/* Whoever starts a thread often names it just after. */
	bool check_name = !thread->name_checked && thread->sampled_ns &&
			  sampler->tick_ns - thread->sampled_ns > NAME_SETTLES_NS;

	thread->name_checked |= check_name;
	target_set_move(sampler, thread, TIER_HOT);
	if (sampler->options.once && thread->sampled_ns && !thread->requests && thread->stack != STACK_COMING)
		return VISIT_UNCHANGED;

	enum visit_result result = visit(sampler, thread, check_name);

	if (result == VISIT_GONE)
		return result;
	if (thread->pending.active || sample_state_runnable(thread->state)) {
		sampler->runnable++;
		sampler->shares_cpu_with_target |= thread->cpu == sched_getcpu();
	}
	idle_consider(sampler, thread);
	return result;
}

/* When time runs out, the next tick goes on where this one stopped, so each thread gets the same turns. */
static void visit_hot_threads(struct sampler_state *sampler)
{
	int64_t began_ns = clock_now_ns(), left_ns = token_bucket_left(&sampler->visiting, began_ns);
	int64_t deadline_ns = began_ns + MIN(left_ns, sampler->period_ns / 2);
	size_t left = sampler->hot_count, sampled = 0;
	size_t least = sampler->active_estimate > CROWD ? MIN_OF_CROWD : MIN_SAMPLES;

	for (size_t turn = 1; left && sampler->hot_count; left--, turn++) {
		bool owed = sampled < least && turn <= MAX_TURNS;

		if (!owed && !must_see_all(sampler) && clock_now_ns() > deadline_ns)
			break;
		bool changed = visit_hot(sampler, TAILQ_FIRST(&sampler->hot)) == VISIT_SAMPLED;

		sampled += changed;
		if (changed || turn % 8 == 0)
			serve_meanwhile(sampler);
	}
	if (sampler->hot_count > left)
		sampler->active_estimate = (3 * sampler->active_estimate +
					    (sampled + sampler->pending.count) * sampler->hot_count /
						    (sampler->hot_count - left)) /
					   4;
	sampler->counts.ticks_thinned += left > 0 && TAILQ_EMPTY(&sampler->fresh);
	sampler->visiting.left_ns = MAX(left_ns - (clock_now_ns() - began_ns), -sampler->period_ns);
}

/* A first sample counts from the thread's start, so it can wait.  The oldest and newest tend to be busy. */
static void visit_fresh_threads(struct sampler_state *sampler, int64_t deadline_ns)
{
	bool from_both_ends = !sampler->initial_scan_done && !sampler->options.once &&
			      sampler->threads.count > MANY_THREADS;

	for (size_t turn = 0; !TAILQ_EMPTY(&sampler->fresh); turn++) {
		if (turn >= MIN_FRESH && clock_now_ns() > deadline_ns)
			break;
		visit_hot(sampler, turn % 2 && from_both_ends ?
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
	int rounds = 0;

	do {
		target_set_prune(sampler);
		discovery_search(sampler);
		visit_fresh_threads(sampler, deadline_ns);
	} while (sampler->lost_thread && ++rounds < MAX_ROUNDS);
}

/* One sleeper at a time: another thread may have renamed it, or it may be awake and without a processor. */
static void recheck_one(struct sampler_state *sampler)
{
	if (sampler->tick_ns < sampler->recheck_due_ns || !sampler->threads.count || sampler->options.once)
		return;
	sampler->recheck_due_ns = sampler->tick_ns + (sampler->cold_count ? COLD_RECHECK_NS : RECHECK_NS);

	struct target_thread *thread =
		target_set_thread_at(sampler, sampler->recheck_cursor++ % sampler->threads.count);

	if (!thread->sample_valid || visit(sampler, thread, true) == VISIT_GONE || thread->tier != TIER_COLD)
		return;
	if (!thread->sample_valid)
		target_set_move(sampler, thread, TIER_HOT);
	target_thread_close_files(sampler, thread);
}

static void update_budget(struct sampler_state *sampler)
{
	const struct system_load *load = &sampler->load;

	system_load_update(&sampler->load, sampler->tick_ns);
	sampler->visiting.share = VISITING_SHARE;
	if (system_load_is_high(load))
		sampler->visiting.share = MIN(VISITING_SHARE_PER_BUSY_PROCESSOR * load->cpus, VISITING_SHARE);
}

/* A real-time thread wakes where it last ran, even if it pushes a target aside while a processor is idle. */
static void leave_target_cpu(struct sampler_state *sampler)
{
	const struct system_load *load = &sampler->load;

	if (!sampler->shares_cpu_with_target || load->runnable > (unsigned)load->online ||
	    sampler->tick_ns < sampler->aside_due_ns)
		return;
	sampler->aside_due_ns = sampler->tick_ns + MAX(ASIDE_INTERVAL_NS, 10 * sampler->period_ns);
	tick_timer_change_cpu();
}

void tick_take(struct sampler_state *sampler, int64_t now_ns)
{
	const struct sampler_hooks *hooks = &sampler->options.hooks;
	int64_t fresh_deadline_ns = now_ns + (sampler->options.once ? FINISH_NS : sampler->period_ns / 2);

	sampler->previous_tick_ns = sampler->tick_ns;
	sampler->tick_ns = now_ns;
	tick_report(sampler, now_ns, sampler->tick_probe_data, false);
	sampler->tick_probe_data = NULL;

	sampler->stops_outstanding = sampler->pending.count > 0;
	sampler->runnable_before = sampler->runnable;
	sampler->runnable = 0;
	sampler->shares_cpu_with_target = false;
	discovery_watch_births(sampler);
	idle_read_clocks(sampler);
	visit_hot_threads(sampler);
	if (sampler->options.mode == CAPTURE_STOP_ALL)
		interrupts_serve_together(sampler);
	if (!sampler->stuck_workers)
		sampler->tick_probe_data = hooks->probe_tick(hooks->context);
	find_new_threads(sampler, fresh_deadline_ns);
	idle_sweep(sampler);
	recheck_one(sampler);
	target_set_prune(sampler);
	if (sampler->options.mode == CAPTURE_STOP_ALL)
		interrupts_serve_together(sampler);
	update_budget(sampler);
	leave_target_cpu(sampler);
	sampler->tick_ended_ns = clock_now_ns();
}

void tick_finish(struct sampler_state *sampler)
{
	visit_fresh_threads(sampler, clock_now_ns() + FINISH_NS);
}
