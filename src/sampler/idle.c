/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/idle.h"

#include "base/clock.h"
#include "sampler/running.h"
#include "sampler/visit.h"
#include "sampler/watchlist.h"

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

void idle_consider(struct capture *capture, struct subject *subject)
{
	int64_t patience_ns = capture->subjects.count > MANY_THREADS ? 0 : FIRST_PATIENCE_NS;
	struct sleepers *sleepers = &subject->process->sleepers;

	if (capture->subjects.count <= FEW_THREADS || !capture->has_schedstat || !subject->standing ||
	    subject->requests || subject->pending.active || !subject->name_checked ||
	    capture->options.mode == CAPTURE_STOP_ALL || capture->options.once)
		return;
	if (subject->woke)
		patience_ns = PATIENCE_NS * FEW_THREADS / (int64_t)MAX(capture->hot_count, FEW_THREADS);
	if (subject->verified_ns - subject->sampled_ns < patience_ns)
		return;
	capture_put_away(capture, subject);
	running_discard(capture, subject);
	watchlist_set_heat(capture, subject, HEAT_COLD);
	/* The latest to have run is the likeliest to run again. */
	if (subject->woke) {
		TAILQ_REMOVE(&sleepers->cold, subject, link);
		TAILQ_INSERT_HEAD(&sleepers->cold, subject, link);
		sleepers->sweep_left += sleepers->sweep_left > 0;
	}
}

/* If all that is runnable in the system is the worker and the threads that it knows to be, no sleeper is. */
static bool stranger_is_runnable(const struct capture *capture)
{
	return capture->load.runnable != capture->runnable_before + 1;
}

/* Reading a clock costs by the thread. */
void idle_read_clocks(struct capture *capture)
{
	bool early = capture->tick_ns < capture->clocks_due_ns;

	if (!capture->cold_count || !capture->acquainted)
		return;
	if (early &&
	    !(stranger_is_runnable(capture) && token_bucket_left(&capture->clocking, capture->tick_ns) > 0))
		return;

	int64_t began_ns = clock_thread_cpu_ns();

	table_each(struct process_entry, entry, &capture->processes) {
		struct process *process = entry->process;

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

	capture->clocked_ns = capture->tick_ns;
	if (early)
		token_bucket_spend(&capture->clocking, cost_ns);
	capture->clocks_due_ns = capture->tick_ns + MIN(CLOCK_THRIFT * cost_ns, LONGEST_CLOCK_GAP_NS);
}

static void begin_sweep(struct sleepers *sleepers, int64_t unexplained_ns, int64_t now_ns)
{
	sleepers->routine_sweep = unexplained_ns <= 0;
	sleepers->first_sweep = !sleepers->stirred_ns && !sleepers->partly_read && !sleepers->routine_sweep;
	sleepers->sure_sweep = !sleepers->partly_read && unexplained_ns > 0 && unexplained_ns < INT64_MAX;
	sleepers->unexplained_ns = unexplained_ns;
	sleepers->sweep_left = sleepers->count;
	if (!sleepers->stirred_ns && !sleepers->routine_sweep)
		sleepers->stirred_ns = now_ns;
}

static void mark_unread(const struct capture *capture, const struct subject_list *list)
{
	const struct subject *subject;

	TAILQ_FOREACH(subject, list, link)
		subject->process->sleepers.partly_read |= subject->read_ns != capture->tick_ns;
}

/*
 * If all the other threads were read after the clock, what they leave unexplained is never too
 * much.  Only that may be written off in the end: any excess would hide later wakings for good.
 */
static void weigh_clock(const struct capture *capture, struct sleepers *sleepers)
{
	int64_t unexplained_ns = sleepers->clock_ns - (sleepers->known_run_ns - sleepers->since_clock_ns) -
				 sleepers->offset_ns;
	bool sweeping = sleepers->sweep_left && !sleepers->routine_sweep;

	if (sleepers->clock_ns < 0) /* the process has gone */
		unexplained_ns = INT64_MAX;
	sleepers->clock_ns = 0;
	if (unexplained_ns > 0 && sleepers->partly_read &&
	    capture->tick_ns - sleepers->quiet_ns < LONGEST_CLOCK_GAP_NS)
		return;
	if (unexplained_ns == 0) {
		sleepers->quiet_ns = capture->tick_ns;
		sleepers->stirred_ns = 0;
		sleepers->sweep_left = 0;
	} else if (unexplained_ns > 0 ?
			   !sweeping :
			   !sleepers->sweep_left && capture->tick_ns - sleepers->quiet_ns > DOUBT_NS) {
		begin_sweep(sleepers, unexplained_ns, capture->tick_ns);
	}
}

void idle_date_waking(struct capture *capture, struct subject *subject, int64_t ran_ns,
		      struct sample_timing *timing)
{
	struct sleepers *sleepers = &subject->process->sleepers;

	watchlist_set_heat(capture, subject, HEAT_HOT);
	subject->verified_ns = MAX(subject->verified_ns, sleepers->quiet_ns);
	if (!sleepers->sweep_left || sleepers->routine_sweep)
		return;
	sleepers->unexplained_ns -= ran_ns;
	if (sleepers->unexplained_ns > 0)
		return;
	sleepers->sweep_left = 0;

	/* Short of a coincidence, this is the thread that stirred the clock, however long it took to find. */
	if (sleepers->first_sweep && sleepers->stirred_ns > subject->verified_ns) {
		timing->run_unseen = sleepers->stirred_ns + ran_ns < timing->time_ns;
		timing->time_ns = MIN(sleepers->stirred_ns + ran_ns, timing->time_ns);
	}
}

static void sweep_one(struct capture *capture, struct sleepers *sleepers)
{
	struct subject *subject = TAILQ_FIRST(&sleepers->cold);

	if (subject) {
		watchlist_set_heat(capture, subject, HEAT_COLD);
		subject->verified_ns = MAX(subject->verified_ns, sleepers->quiet_ns);
		visit(capture, subject, false);
	}
	if (!sleepers->sweep_left)
		return;
	sleepers->sweep_left = subject ? sleepers->sweep_left - 1 : 0;
	/* What no thread explains was used by threads that have gone, or that we never saw. */
	if (!sleepers->sweep_left && sleepers->unexplained_ns > 0 && sleepers->sure_sweep)
		sleepers->offset_ns += sleepers->unexplained_ns;
}

/* A sleeper is known to have run. */
static void sweep_in_haste(struct capture *capture, struct sleepers *sleepers, int64_t deadline_ns)
{
	if (!sleepers->sweep_left || sleepers->routine_sweep)
		return;

	int64_t began_ns = clock_thread_cpu_ns();

	while (sleepers->sweep_left && clock_now_ns() < deadline_ns)
		sweep_one(capture, sleepers);
	token_bucket_spend(&capture->sweeping, clock_thread_cpu_ns() - began_ns);
}

void idle_sweep(struct capture *capture)
{
	if (!capture->cold_count)
		return;

	int64_t now_ns = clock_now_ns();
	int64_t deadline_ns =
		now_ns + MIN(token_bucket_left(&capture->sweeping, now_ns), capture->period_ns / 2);
	uint32_t count = capture->processes.count, first = capture->sweep_cursor++;
	unsigned routine_left = ROUTINE_VISITS;

	if (capture->clocked_ns == capture->tick_ns) {
		mark_unread(capture, &capture->hot);
		mark_unread(capture, &capture->fresh);
	}
	for (uint32_t i = 0; i < count; i++) {
		struct sleepers *sleepers = &watchlist_process_at(capture, (first + i) % count)->sleepers;

		if (sleepers->clock_ns)
			weigh_clock(capture, sleepers);
		for (; sleepers->sweep_left && routine_left; routine_left--)
			sweep_one(capture, sleepers);
		sweep_in_haste(capture, sleepers, deadline_ns);
	}
}
