/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/queued.h"

#include "base/clock.h"
#include "sampler/behaviour.h"
#include "sampler/blocked.h"
#include "sampler/maps_cache.h"
#include "sampler/target_thread.h"

/* The sampler takes a CPU at most this long before its tick begins. */
#define WAKE_UP_NS (30 * NS_PER_US)

/* The record costs a thread about 1 us a switch, which is 1% if it switches this often. */
#define RAPID_SWITCH_NS (100 * NS_PER_US)

void queued_close(struct target_thread *thread)
{
	perf_switches_destroy(thread->switches);
	thread->switches = NULL;
	thread->switches_tried = false;
}

/* Such a thread's waits for CPU are brief too, so its perf clock soon gives a stack. */
static bool switches_rapidly(const struct sampler_state *sampler, const struct thread_behaviour *behaviour)
{
	int64_t limit_ns = (int64_t)MIN(behaviour->new_timeslices, INT32_MAX) * RAPID_SWITCH_NS;

	return limit_ns > MAX(sampler->period_ns, behaviour->new_run_ns + behaviour->new_queue_ns);
}

static void open_if_useful(const struct sampler_state *sampler, struct target_thread *thread)
{
	if (sampler->perf.kernel && switches_rapidly(sampler, &thread->behaviour)) {
		queued_close(thread);
		thread->switches_tried = true;
	}
	if (thread->switches_tried || !thread->last.time_ns || !behaviour_waits_for_cpu(thread) ||
	    !(sampler->perf.kernel || thread->slept))
		return;
	thread->switches_tried = true;
	thread->switches = perf_switches_create(&sampler->perf, thread->tid);
}

/* A thread that is preempted in a system call has mostly just woken another, and hardly runs there. */
static enum sample_state state_at_tick(struct sampler_state *sampler, const struct perf_switch *last,
				       const struct snapshot *snapshot)
{
	if (!last->preempted)
		return SAMPLE_WOKEN;
	if (last->time_ns > sampler->tick_ns - WAKE_UP_NS)
		return SAMPLE_RUNNING;
	return blocked_follows_syscall(sampler, snapshot) ? SAMPLE_WOKEN : SAMPLE_PREEMPTED;
}

bool queued_sample(struct sampler_state *sampler, struct target_thread *thread, struct sample_timing timing)
{
	struct snapshot snapshot = target_thread_snapshot(sampler, thread);
	struct sample sample = { .timing = timing, .stack = STACK_LAST_WAIT };
	struct perf_switch last;

	open_if_useful(sampler, thread);
	if (!thread->switches || !perf_switches_read(thread->switches, &last, &snapshot))
		return false;
	sample.timing.state = SAMPLE_WOKEN;
	if (last.has_registers && !thread->process->stuck_workers) {
		snapshot.origin = SNAPSHOT_INTERRUPTED;
		maps_cache_fit(sampler, thread, &snapshot, false);
		if (!snapshot.maps)
			return false;
		sampler->options.hooks.copy_stack(thread->owner, &snapshot);
		sample.timing.state = state_at_tick(sampler, &last, &snapshot);
		sample.timing.interrupted = true;
		sample.stack = STACK_TAKEN;
		sample.snapshot = &snapshot;
	} else if (last.preempted) {
		return false;
	}
	if (!perf_switches_unchanged(thread->switches, &last))
		return false;
	target_thread_report(sampler, thread, CHANGE_RUNNABLE, sample, NULL);
	return true;
}
