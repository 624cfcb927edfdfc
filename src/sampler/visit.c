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
#include "sampler/target_set.h"

/* Taking a process apart has no user stack.  While it is brief, the thread counts as gone. */
#define BRIEF_EXIT_NS (100 * NS_PER_MS)

enum { ATTEMPTS = 3 };

static enum visit_result drop(struct sampler_state *sampler, struct target_thread *thread, int64_t now_ns)
{
	int64_t gone_ns = thread->exiting_ns > thread->valid_until_ns ? thread->exiting_ns : now_ns;

	target_set_drop(sampler, thread, (thread->valid_until_ns + gone_ns) / 2);
	return VISIT_GONE;
}

static bool is_briefly_exiting(struct target_thread *thread, const struct task_stat *stat, int64_t now_ns)
{
	if (stat->exiting && !thread->exiting_ns)
		thread->exiting_ns = now_ns;
	return stat->exiting && now_ns - thread->exiting_ns < BRIEF_EXIT_NS;
}

/* What must be known before a sample is reported. */
static void prepare(struct sampler_state *sampler, struct target_thread *thread, const struct task_stat *stat)
{
	struct target_process *process = thread->process;
	bool needs_maps = stat->state != 'R' || sampler->options.mode != CAPTURE_PASSIVE;
	bool exec = needs_maps && !stat->exiting && maps_cache_refresh(sampler, thread, stat);

	memcpy(thread->name, stat->name, sizeof(thread->name));
	if (exec)
		running_discard(sampler, thread);
	target_set_check_names(sampler, process, thread->tid, exec);
	if (!thread->owner)
		thread->owner = sampler->options.hooks.thread_found(process->owner, thread->tid);
}

static bool is_as_reported(const struct target_thread *thread, const struct task_stat *stat)
{
	bool stopped = stat->state == 'T' || stat->state == 't';

	return stat->state != 'R' && stopped == (thread->state == SAMPLE_STOPPED) &&
	       strcmp(stat->name, thread->name) == 0;
}

static enum visit_result look(struct sampler_state *sampler, struct target_thread *thread,
			      struct sample_timing timing, bool retake)
{
	struct task_stat stat;

	for (int attempt = 1; target_thread_read_stat(sampler, thread, &stat); attempt++) {
		if (is_briefly_exiting(thread, &stat, timing.time_ns))
			return VISIT_UNCHANGED;
		if (timing.same_wait && !retake && is_as_reported(thread, &stat)) {
			thread->valid_until_ns = timing.time_ns;
			return VISIT_UNCHANGED;
		}
		thread->sample_valid = false;
		prepare(sampler, thread, &stat);
		if (stat.state == 'R' || attempt == ATTEMPTS) {
			running_sample(sampler, thread, &stat, timing);
			return VISIT_SAMPLED;
		}

		enum blocked_result result = blocked_sample(sampler, thread, &stat, timing);

		if (result == BLOCKED_SAMPLED)
			return VISIT_SAMPLED;
		if (result == BLOCKED_GONE || !target_thread_read_times(sampler, thread, &timing.times))
			break;
		timing.same_wait = thread->no_new_runtime = false;
	}
	return drop(sampler, thread, timing.time_ns);
}

/* Whether the thread has run since its last visit.  Resuming a call after an interrupt is not running. */
static void compare_times(struct target_thread *thread, const struct task_times *before, bool first)
{
	thread->no_new_runtime = !first && before->timeslices == thread->times.timeslices &&
				 before->run_ns == thread->times.run_ns;
	if (first || thread->no_new_runtime)
		return;
	if (!thread->just_detached || thread->times.timeslices != thread->detach_times.timeslices + 1) {
		thread->ran = true;
		thread->requests = 0;
	}
	thread->sample_valid = false;
}

enum visit_result visit(struct sampler_state *sampler, struct target_thread *thread, bool thorough)
{
	struct sample_timing timing = { .time_ns = sampler->ended_ns ?: clock_now_ns() };
	struct task_times before = thread->times;
	bool first = !thread->timed;

	/* Stuck twice over: even its small files block. */
	if (thread->process->stuck_workers > 1)
		return VISIT_UNCHANGED;
	if (thread->pending.active && interrupts_still_awaited(sampler, thread))
		return VISIT_UNCHANGED;
	if (!target_thread_read_times(sampler, thread, &timing.times))
		return drop(sampler, thread, timing.time_ns);
	compare_times(thread, &before, first);

	/*
	 * The times are stale while a thread is on a processor, but its count of slices rose
	 * when it got there.  So a blocked sample stands for as long as they are the same.
	 */
	timing.same_wait = thread->sample_valid;
	bool retake = thread->requests || (sampler->options.mode == CAPTURE_STOP_ALL &&
					   syscall_restarts_invisibly(&thread->call));

	if (thread->sample_valid && !retake && !thorough) {
		thread->valid_until_ns = timing.time_ns;
		if (thread->forked_unseen)
			discovery_check_children(sampler, thread);
		return VISIT_UNCHANGED;
	}
	if (thread->sample_valid)
		thread->valid_until_ns = MAX(thread->valid_until_ns, sampler->previous_tick_ns);
	else if (thread->tier == TIER_COLD)
		idle_date_waking(sampler, thread, timing.times.run_ns - before.run_ns, &timing);

	enum visit_result result = look(sampler, thread, timing, retake);

	/* With an interrupt under way, the worker's next care is to serve it. */
	if (result == VISIT_SAMPLED && thread->pending.active)
		interrupts_expect(sampler, thread);
	if (result == VISIT_SAMPLED && !timing.same_wait)
		discovery_check_children(sampler, thread);
	return result;
}
