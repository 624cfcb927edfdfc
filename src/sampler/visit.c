/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/visit.h"

#include <string.h>

#include "base/clock.h"
#include "sampler/blocked.h"
#include "sampler/discovery.h"
#include "sampler/idle.h"
#include "sampler/interrupts.h"
#include "sampler/maps_cache.h"
#include "sampler/running.h"
#include "sampler/watchlist.h"

/* Taking a process apart has no user stack.  While it is brief, the thread counts as gone. */
#define BRIEF_EXIT_NS (100 * NS_PER_MS)

enum { ATTEMPTS = 3 };

static enum visit_result drop(struct capture *capture, struct subject *subject, int64_t now_ns)
{
	int64_t gone_ns = subject->exiting_ns > subject->verified_ns ? subject->exiting_ns : now_ns;

	watchlist_drop(capture, subject, (subject->verified_ns + gone_ns) / 2);
	return VISIT_GONE;
}

static bool is_briefly_exiting(struct subject *subject, const struct task_stat *stat, int64_t now_ns)
{
	if (stat->exiting && !subject->exiting_ns)
		subject->exiting_ns = now_ns;
	return stat->exiting && now_ns - subject->exiting_ns < BRIEF_EXIT_NS;
}

/* What must be known before a sample is reported. */
static void prepare(struct capture *capture, struct subject *subject, const struct task_stat *stat)
{
	struct process *process = subject->process;
	bool needs_maps = stat->state != 'R' || capture->options.mode != CAPTURE_PASSIVE;
	bool exec = needs_maps && !stat->exiting && maps_cache_refresh(capture, subject, stat);

	memcpy(subject->name, stat->name, sizeof(subject->name));
	if (exec)
		running_discard(capture, subject);
	watchlist_check_names(capture, process, subject->tid, exec);
	if (!subject->owner)
		subject->owner = capture->options.hooks.thread_found(process->owner, subject->tid);
}

static bool is_as_reported(const struct subject *subject, const struct task_stat *stat)
{
	bool stopped = stat->state == 'T' || stat->state == 't';

	return stat->state != 'R' && stopped == (subject->state == SAMPLE_STOPPED) &&
	       strcmp(stat->name, subject->name) == 0;
}

static enum visit_result look(struct capture *capture, struct subject *subject, struct sample_timing timing,
			      bool retake)
{
	struct task_stat stat;

	for (int attempt = 1; capture_read_stat(capture, subject, &stat); attempt++) {
		if (is_briefly_exiting(subject, &stat, timing.time_ns))
			return VISIT_UNCHANGED;
		if (timing.same_wait && !retake && is_as_reported(subject, &stat)) {
			subject->verified_ns = timing.time_ns;
			return VISIT_UNCHANGED;
		}
		subject->standing = false;
		prepare(capture, subject, &stat);
		if (stat.state == 'R' || attempt == ATTEMPTS) {
			running_sample(capture, subject, &stat, timing);
			return VISIT_SAMPLED;
		}

		enum blocked_result result = blocked_sample(capture, subject, &stat, timing);

		if (result == BLOCKED_SAMPLED)
			return VISIT_SAMPLED;
		if (result == BLOCKED_GONE || !capture_read_times(capture, subject, &timing.times))
			break;
		timing.same_wait = subject->unmoved = false;
	}
	return drop(capture, subject, timing.time_ns);
}

/* Whether the thread has run since its last visit.  Resuming a call after an interrupt is not running. */
static void compare_times(struct subject *subject, const struct task_times *before, bool first)
{
	subject->unmoved = !first && before->timeslices == subject->times.timeslices &&
			   before->run_ns == subject->times.run_ns;
	if (first || subject->unmoved)
		return;
	if (!subject->released || subject->times.timeslices != subject->release_times.timeslices + 1) {
		subject->ran = true;
		subject->requests = 0;
	}
	subject->standing = false;
}

enum visit_result visit(struct capture *capture, struct subject *subject, bool thorough)
{
	struct sample_timing timing = { .time_ns = capture->ended_ns ?: clock_now_ns() };
	struct task_times before = subject->times;
	bool first = !subject->timed;

	/* Stuck twice over: even its small files block. */
	if (subject->process->stalls > 1)
		return VISIT_UNCHANGED;
	if (subject->pending.active && interrupts_still_awaited(capture, subject))
		return VISIT_UNCHANGED;
	if (!capture_read_times(capture, subject, &timing.times))
		return drop(capture, subject, timing.time_ns);
	compare_times(subject, &before, first);

	/*
	 * The times are stale while a thread is on a processor, but its count of slices rose
	 * when it got there.  So a blocked sample stands for as long as they are the same.
	 */
	timing.same_wait = subject->standing;
	bool retake = subject->requests || (capture->options.mode == CAPTURE_STOP_ALL &&
					    syscall_restarts_invisibly(&subject->call));

	if (subject->standing && !retake && !thorough) {
		subject->verified_ns = timing.time_ns;
		if (subject->forked_unseen)
			discovery_check_children(capture, subject);
		return VISIT_UNCHANGED;
	}
	if (subject->standing)
		subject->verified_ns = MAX(subject->verified_ns, capture->previous_tick_ns);
	else if (subject->heat == HEAT_COLD)
		idle_date_waking(capture, subject, timing.times.run_ns - before.run_ns, &timing);

	enum visit_result result = look(capture, subject, timing, retake);

	/* With an interrupt under way, the worker's next care is to serve it. */
	if (result == VISIT_SAMPLED && subject->pending.active)
		interrupts_expect(capture, subject);
	if (result == VISIT_SAMPLED && !timing.same_wait)
		discovery_check_children(capture, subject);
	return result;
}
