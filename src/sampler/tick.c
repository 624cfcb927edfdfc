/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/tick.h"

#include <sched.h>

#include "base/clock.h"
#include "sampler/discovery.h"
#include "sampler/idle.h"
#include "sampler/interrupts.h"
#include "sampler/ticker.h"
#include "sampler/visit.h"
#include "sampler/watchlist.h"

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
#define ACQUAINT_NS (10 * NS_PER_S)
#define ASIDE_INTERVAL_NS (20 * NS_PER_MS)

/* So many threads are sampled in a tick whatever that costs.  A crowd is never seen whole anyway. */
enum { LEAST_SAMPLES = 6, LEAST_OF_CROWD = 2, CROWD = 32, MOST_TURNS = 96 };
enum { LEAST_FRESH = 16, MOST_ROUNDS = 2 };

void tick_init(struct capture *capture)
{
	capture->visiting = (struct token_bucket){ .share = VISITING_SHARE, .most_ns = 2 * NS_PER_MS };
	capture->sweeping = (struct token_bucket){ .share = 0.03, .most_ns = 100 * NS_PER_MS };
	capture->clocking = (struct token_bucket){ .share = 0.007, .most_ns = 3 * NS_PER_MS };
	capture->mapping = (struct token_bucket){ .share = 0.005, .most_ns = 2 * NS_PER_MS };
	capture->listing = (struct token_bucket){ .share = 0.02, .most_ns = 20 * NS_PER_MS };
	system_load_init(&capture->load);
}

void tick_report(struct capture *capture, int64_t now_ns, void *probe_data)
{
	struct event event = { .kind = EVENT_TICK, .time_ns = now_ns, .probe_data = probe_data };

	event.tick.counts = capture->counts;
	event.tick.awaited = capture->pending.count + capture_fresh_count(capture);
	event.tick.idle_ns = now_ns - MAX(capture->tick_ended_ns, capture->start_ns);
	event.tick.has_times = capture->has_schedstat;
	event.tick.steal_share = capture->load.steal_share;
	event_queue_push(&capture->events, &event);
}

static bool must_see_all(const struct capture *capture)
{
	return capture->options.once || capture->options.mode == CAPTURE_STOP_ALL;
}

/* A thread that has stopped must not wait for the rest of the tick. */
static void serve_meanwhile(struct capture *capture)
{
	if (capture->pending.count && capture->options.mode != CAPTURE_STOP_ALL)
		interrupts_serve(capture);
}

static enum visit_result visit_hot(struct capture *capture, struct subject *subject)
{
	/* Whoever starts a thread often names it just after. */
	bool check_name = !subject->name_checked && subject->sampled_ns &&
			  capture->tick_ns - subject->sampled_ns > NAME_SETTLES_NS;

	subject->name_checked |= check_name;
	watchlist_set_heat(capture, subject, HEAT_HOT);
	if (capture->options.once && subject->sampled_ns && !subject->requests &&
	    subject->stack != STACK_COMING)
		return VISIT_UNCHANGED;

	enum visit_result result = visit(capture, subject, check_name);

	if (result == VISIT_GONE)
		return result;
	if (subject->pending.active || sample_state_runnable(subject->state)) {
		capture->runnable++;
		capture->in_the_way |= subject->cpu == sched_getcpu();
	}
	idle_consider(capture, subject);
	return result;
}

/* When time runs out, the next tick goes on where this one stopped, so each thread gets the same turns. */
static void visit_hot_threads(struct capture *capture)
{
	int64_t began_ns = clock_now_ns(), left_ns = token_bucket_left(&capture->visiting, began_ns);
	int64_t deadline_ns = began_ns + MIN(left_ns, capture->period_ns / 2);
	size_t left = capture->hot_count, sampled = 0;
	size_t least = capture->stirring > CROWD ? LEAST_OF_CROWD : LEAST_SAMPLES;

	for (size_t turn = 1; left && capture->hot_count; left--, turn++) {
		bool owed = sampled < least && turn <= MOST_TURNS;

		if (!owed && !must_see_all(capture) && clock_now_ns() > deadline_ns)
			break;
		bool changed = visit_hot(capture, TAILQ_FIRST(&capture->hot)) == VISIT_SAMPLED;

		sampled += changed;
		if (changed || turn % 8 == 0)
			serve_meanwhile(capture);
	}
	if (capture->hot_count > left)
		capture->stirring =
			(3 * capture->stirring + (sampled + capture->pending.count) * capture->hot_count /
							 (capture->hot_count - left)) /
			4;
	capture->counts.ticks_thinned += left > 0 && TAILQ_EMPTY(&capture->fresh);
	capture->visiting.left_ns = MAX(left_ns - (clock_now_ns() - began_ns), -capture->period_ns);
}

/* A first sample counts from the thread's start, so it can wait.  The oldest and newest tend to be busy. */
static void visit_fresh_threads(struct capture *capture, int64_t deadline_ns)
{
	bool from_both_ends =
		!capture->acquainted && !capture->options.once && capture->subjects.count > MANY_THREADS;

	for (size_t turn = 0; !TAILQ_EMPTY(&capture->fresh); turn++) {
		if (turn >= LEAST_FRESH && clock_now_ns() > deadline_ns)
			break;
		visit_hot(capture, turn % 2 && from_both_ends ? TAILQ_LAST(&capture->fresh, subject_list) :
								TAILQ_FIRST(&capture->fresh));
		serve_meanwhile(capture);
	}
	capture->acquainted |=
		TAILQ_EMPTY(&capture->fresh) || capture->tick_ns - capture->start_ns > ACQUAINT_NS;
}

/* A thread that has gone may have left a successor, which may itself be gone by the next tick. */
static void meet_newcomers(struct capture *capture, int64_t deadline_ns)
{
	int rounds = 0;

	do {
		watchlist_prune(capture);
		discovery_search(capture);
		visit_fresh_threads(capture, deadline_ns);
	} while (capture->lost_thread && ++rounds < MOST_ROUNDS);
}

/* One sleeper at a time: another thread may have renamed it, or it may be awake and without a processor. */
static void recheck_one(struct capture *capture)
{
	if (capture->tick_ns < capture->recheck_due_ns || !capture->subjects.count || capture->options.once)
		return;
	capture->recheck_due_ns = capture->tick_ns + (capture->cold_count ? COLD_RECHECK_NS : RECHECK_NS);

	struct subject *subject =
		watchlist_subject_at(capture, capture->recheck_cursor++ % capture->subjects.count);

	if (!subject->standing || visit(capture, subject, true) == VISIT_GONE || subject->heat != HEAT_COLD)
		return;
	if (!subject->standing)
		watchlist_set_heat(capture, subject, HEAT_HOT);
	capture_put_away(capture, subject);
}

static void judge_load(struct capture *capture)
{
	const struct system_load *load = &capture->load;

	system_load_update(&capture->load, capture->tick_ns);
	capture->visiting.share = VISITING_SHARE;
	if (system_load_is_high(load))
		capture->visiting.share = MIN(VISITING_SHARE_PER_BUSY_PROCESSOR * load->cpus, VISITING_SHARE);
}

/* A real-time thread wakes where it last ran, even if it pushes a target aside while a processor is idle. */
static void step_aside(struct capture *capture)
{
	const struct system_load *load = &capture->load;

	if (!capture->in_the_way || load->runnable > (unsigned)load->online ||
	    capture->tick_ns < capture->aside_due_ns)
		return;
	capture->aside_due_ns = capture->tick_ns + MAX(ASIDE_INTERVAL_NS, 10 * capture->period_ns);
	ticker_change_processor();
}

void tick_take(struct capture *capture, int64_t now_ns)
{
	const struct sampler_hooks *hooks = &capture->options.hooks;
	int64_t fresh_deadline_ns = now_ns + (capture->options.once ? FINISH_NS : capture->period_ns / 2);

	capture->previous_tick_ns = capture->tick_ns;
	capture->tick_ns = now_ns;
	tick_report(capture, now_ns, capture->tick_probe_data);
	capture->tick_probe_data = NULL;

	capture->crowded = capture->pending.count > 0;
	capture->runnable_before = capture->runnable;
	capture->runnable = 0;
	capture->in_the_way = false;
	discovery_watch_births(capture);
	idle_read_clocks(capture);
	visit_hot_threads(capture);
	if (capture->options.mode == CAPTURE_STOP_ALL)
		interrupts_serve_together(capture);
	if (!capture->stalls)
		capture->tick_probe_data = hooks->probe_tick(hooks->context);
	meet_newcomers(capture, fresh_deadline_ns);
	idle_sweep(capture);
	recheck_one(capture);
	watchlist_prune(capture);
	if (capture->options.mode == CAPTURE_STOP_ALL)
		interrupts_serve_together(capture);
	judge_load(capture);
	step_aside(capture);
	capture->tick_ended_ns = clock_now_ns();
}

void tick_finish(struct capture *capture)
{
	visit_fresh_threads(capture, clock_now_ns() + FINISH_NS);
}
