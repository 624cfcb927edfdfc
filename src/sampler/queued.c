/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/queued.h"

#include "base/clock.h"
#include "base/random.h"
#include "sampler/behaviour.h"
#include "sampler/blocked.h"
#include "sampler/maps_cache.h"
#include "sampler/target_thread.h"

/* The sampler takes a CPU at most this long before its tick begins. */
#define WAKE_UP_NS (30 * NS_PER_US)

/* For a thread that switches rapidly: */
#define CLOSED_NS (120 * NS_PER_MS)
#define MAX_AGE_NS (300 * NS_PER_MS)   /* of the place where it was found */
#define BRIEF_WAIT_NS (25 * NS_PER_US) /* it would end while its stack was being read */
enum { MAX_READINGS = 2 };	       /* before its event is closed again */

static void close_event(struct thread_queued *queued)
{
	perf_switches_destroy(queued->switches);
	queued->switches = NULL;
	queued->readings = 0;
}

void queued_close(struct target_thread *thread)
{
	close_event(&thread->queued);
	thread->queued = (struct thread_queued){ 0 };
}

static bool has_recent_place(const struct sampler_state *sampler, const struct target_thread *thread)
{
	return behaviour_switches_rapidly(sampler, thread) &&
	       sampler->tick_ns - thread->queued.found_ns < MAX_AGE_NS;
}

bool queued_is_possible(const struct sampler_state *sampler, const struct target_thread *thread)
{
	return thread->queued.switches || has_recent_place(sampler, thread) ||
	       behaviour_waits_for_cpu(thread);
}

static void open_if_useful(const struct sampler_state *sampler, struct target_thread *thread)
{
	const struct thread_behaviour *behaviour = &thread->behaviour;
	struct thread_queued *queued = &thread->queued;
	bool brief = (uint64_t)(behaviour->new_queue_ns / BRIEF_WAIT_NS) < behaviour->new_timeslices;

	if (queued->refused || !thread->last.time_ns || !behaviour_waits_for_cpu(thread) ||
	    !(sampler->perf.kernel || thread->slept))
		return;
	if (behaviour_switches_rapidly(sampler, thread) &&
	    (brief || sampler->tick_ns - queued->closed_ns < CLOSED_NS))
		return;
	queued->switches = perf_switches_create(&sampler->perf, thread->tid);
	queued->refused = !queued->switches;
}

static void close_if_costly(const struct sampler_state *sampler, struct target_thread *thread)
{
	struct thread_queued *queued = &thread->queued;

	if (!behaviour_switches_rapidly(sampler, thread) ||
	    (queued->found_ns != sampler->tick_ns && ++queued->readings < MAX_READINGS))
		return;
	close_event(queued);
	queued->closed_ns = sampler->tick_ns;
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

static bool report_read(struct sampler_state *sampler, struct target_thread *thread,
			struct sample_timing timing)
{
	struct thread_queued *queued = &thread->queued;
	struct snapshot snapshot = target_thread_snapshot(sampler, thread);
	struct sample sample = { .timing = timing, .stack = STACK_LAST_WAIT };
	struct perf_switch last;

	if (!perf_switches_read(queued->switches, &last, &snapshot))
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
	if (!perf_switches_unchanged(queued->switches, &last))
		return false;
	if (sample.timing.state != SAMPLE_RUNNING) {
		queued->found_ns = sampler->tick_ns;
		queued->state = sample.timing.state;
		queued->stack = sample.stack == STACK_TAKEN ? STACK_LAST_QUEUED : sample.stack;
	}
	target_thread_report(sampler, thread, CHANGE_RUNNABLE, sample, NULL);
	return true;
}

/* An error towards waiting does no harm: running time is scaled up to the kernel's count. */
static bool report_by_chance(struct sampler_state *sampler, struct target_thread *thread,
			     struct sample_timing timing)
{
	const struct thread_behaviour *behaviour = &thread->behaviour;
	uint64_t runnable_ns = (uint64_t)(behaviour->new_run_ns + behaviour->new_queue_ns);

	if (!has_recent_place(sampler, thread) || thread->extra_sample ||
	    random_below(&sampler->random, runnable_ns) < (uint64_t)behaviour->new_run_ns)
		return false;
	timing.state = thread->queued.state;
	target_thread_report(sampler, thread, CHANGE_RUNNABLE,
			     (struct sample){ timing, .stack = thread->queued.stack }, NULL);
	return true;
}

bool queued_sample(struct sampler_state *sampler, struct target_thread *thread, struct sample_timing timing)
{
	bool reported;

	if (thread->queued.switches) {
		reported = report_read(sampler, thread, timing);
		close_if_costly(sampler, thread);
	} else {
		reported = report_by_chance(sampler, thread, timing);
		open_if_useful(sampler, thread);
	}
	return reported;
}
