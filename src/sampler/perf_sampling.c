/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/perf_sampling.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"
#include "sampler/behaviour.h"
#include "sampler/hazards.h"
#include "sampler/maps_cache.h"
#include "sampler/queued.h"
#include "sampler/target_thread.h"

/* Perf events get one in eight of the spare descriptors, within limits. */
enum { DESCRIPTORS_PER_CLOCK = 8, MIN_CLOCKS = 16, MAX_CLOCKS = 512 };

/* An odd period keeps an event from running in step with work that repeats at the sampling rate. */
enum { PERIOD_PER_MILLE = 1031 };

/* A short period is at least this: it costs a thread some 10% if the follow-up cannot come in time. */
#define SHORT_PERIOD_NS (50 * NS_PER_US)
#define FOLLOW_UP_SLACK_NS (30 * NS_PER_US)

enum {
	EARLY_SAMPLES = 6, /* of a thread, which all use a short period */
	FOLLOW_UPS = 3,	   /* after a tick, at most */
	FOLLOW_UP_GROWTH = 3,
	SWITCHES_PER_OPENING = 150, /* past a stopped event, these cost as much as making a new one */
};

bool perf_sampling_init(struct sampler_state *sampler, struct error *error)
{
	long clocks = CLAMP(sampler->files.spare / DESCRIPTORS_PER_CLOCK, MIN_CLOCKS, MAX_CLOCKS);
	struct error refusal;

	sampler->perf_clocks_left = (size_t)clocks;
	sampler->files.spare = MAX(sampler->files.spare - clocks, 0);
	if (!sampler->policy.perf || (sampler->policy.once && sampler->policy.ptrace))
		return true;
	sampler->perf_tried = true;
	return perf_access_init(&sampler->perf, &refusal) || sampler->policy.ptrace ||
	       error_set(error, "--capture perf cannot work: %s", refusal.message);
}

/*
 * A single pass waits for a system's first event only if it finds a thread running.  It has no use for
 * events that miss a thread in the kernel, as it cannot watch for long enough to learn about that thread.
 */
bool perf_sampling_is_allowed(struct sampler_state *sampler)
{
	struct error refusal;

	if (sampler->policy.perf && !sampler->perf_tried) {
		sampler->perf_tried = true;
		perf_access_init(&sampler->perf, &refusal);
	}
	return sampler->perf.kernel ||
	       (sampler->perf.allowed && !(sampler->policy.once && sampler->policy.ptrace));
}

static void close_clock(struct sampler_state *sampler, struct thread_perf *perf)
{
	sampler->perf_clocks_left += perf->clock != NULL;
	perf_clock_destroy(perf->clock);
	*perf = (struct thread_perf){ .stack = perf->exec ? STACK_UNSEEN : perf->stack,
				      .requests = perf->requests };
}

void perf_sampling_close(struct sampler_state *sampler, struct target_thread *thread)
{
	close_clock(sampler, &thread->perf);
	thread->perf.requests = 0;
}

/* A thread is asked for a stack about once in each period of its run time. */
static bool is_costly_when_stopped(const struct sampler_state *sampler, const struct target_thread *thread)
{
	return behaviour_switches_rapidly(sampler, thread) &&
	       thread->behaviour.timeslice_ns < sampler->period_ns / SWITCHES_PER_OPENING;
}

/* Puts the event's new sample into `sample`, whose snapshot is empty.  False if it has none. */
static bool take_sample(struct sampler_state *sampler, struct target_thread *thread, struct sample *sample,
			bool alive)
{
	struct thread_perf *perf = &thread->perf;
	struct snapshot *snapshot = sample->snapshot;
	struct perf_kernel_frames kernel;
	struct perf_batch batch = perf_clock_read(perf->clock, perf->owes_stack, snapshot, &kernel);

	sampler->counts.perf_records_lost += perf->continuous && perf->has_sampled ? batch.records_lost : 0;
	perf->exec = batch.exec;
	if (batch.outcome == PERF_NOT_DUE)
		return false;
	perf->has_sampled = true;
	if (batch.outcome == PERF_NO_STACK) {
		sample->stack = perf->stack = STACK_UNSEEN;
		if (!sampler->perf.kernel)
			hazards_note_spared(sampler, thread);
		return true;
	}
	alive &= !batch.exec;
	if (alive)
		maps_cache_fit(sampler, thread, snapshot, false);
	if (alive && snapshot->maps && !thread->process->stuck_workers)
		sampler->options.hooks.copy_stack(thread->owner, snapshot);
	if (snapshot->falls_short)
		behaviour_note_deep_stack(sampler, thread);
	perf->stack = STACK_LAST_RUN;
	sample->stack = STACK_TAKEN;
	sample->kernel_frame_count = kernel.count;
	if (kernel.count)
		sample->kernel_frames = xmemdup(kernel.addresses, kernel.count * sizeof(*kernel.addresses));
	return true;
}

static void stop_clock(struct thread_perf *perf)
{
	if (!perf->stopped)
		perf_clock_stop(perf->clock);
	perf->stopped = true;
	perf->continuous = false;
}

void perf_sampling_pause(struct target_thread *thread)
{
	if (thread->perf.continuous)
		stop_clock(&thread->perf);
}

/* With `last_chance`, the stack before stands in for one that has not come. */
static void deliver(struct sampler_state *sampler, struct target_thread *thread, bool last_chance)
{
	struct thread_perf *perf = &thread->perf;
	struct snapshot snapshot = target_thread_snapshot(sampler, thread);
	struct sample sample = { .stack = perf->stack, .snapshot = &snapshot };

	if (!take_sample(sampler, thread, &sample, !last_chance) && !last_chance)
		return;
	perf->owes_stack = false;
	target_thread_report_stack(sampler, thread, sample);

	bool runs_on =
		!last_chance && perf->requests >= EARLY_SAMPLES && !behaviour_switches_often(sampler, thread);

	if (is_costly_when_stopped(sampler, thread) || (runs_on && perf->single)) {
		close_clock(sampler, perf);
		return;
	}
	if (!runs_on) {
		stop_clock(perf);
		return;
	}
	perf_clock_start(perf->clock, sampler->period_ns * PERIOD_PER_MILLE / 1000);
	perf->continuous = true;
	perf->stopped = perf->has_sampled = false;
}

void perf_sampling_settle(struct sampler_state *sampler, struct target_thread *thread)
{
	if (thread->perf.owes_stack && sampler->scratch)
		deliver(sampler, thread, true);
}

void perf_sampling_finish(struct sampler_state *sampler, struct target_thread *thread)
{
	perf_sampling_settle(sampler, thread);
	perf_sampling_close(sampler, thread);
	queued_close(thread);
}

/* A stack that may be cut is kept until the thread's next visit, in case that gives it a whole one. */
static void deliver_if_whole(struct sampler_state *sampler, struct target_thread *thread)
{
	struct perf_preview preview = perf_clock_peek(thread->perf.clock, thread->perf.owes_stack);

	if (preview.sp)
		behaviour_note_sp(sampler, thread, preview.sp, preview.in_kernel);
	if (!thread->perf.owes_stack)
		return;
	if (preview.sp && sampler->policy.ptrace && behaviour_has_deep_stack(sampler, thread))
		stop_clock(&thread->perf);
	else
		deliver(sampler, thread, false);
}

void perf_sampling_check(struct sampler_state *sampler, struct target_thread *thread, bool blocked)
{
	if (!thread->perf.clock)
		return;
	deliver_if_whole(sampler, thread);
	if (blocked && thread->perf.owes_stack && thread->perf.stopped)
		deliver(sampler, thread, false);
	if (!thread->perf.owes_stack && is_costly_when_stopped(sampler, thread))
		close_clock(sampler, &thread->perf);
	else if (behaviour_switches_often(sampler, thread))
		perf_sampling_pause(thread);
}

void perf_sampling_follow_up(struct sampler_state *sampler, bool last)
{
	struct perf_follow_up *follow_up = &sampler->follow_up;
	bool awaited = false;

	for (size_t i = follow_up->tids.count; i-- > 0;) {
		struct target_thread *thread = sampler_state_thread(sampler, follow_up->tids.items[i]);

		if (thread && thread->perf.owes_stack)
			deliver_if_whole(sampler, thread);
		if (!thread || !thread->perf.owes_stack || thread->perf.stopped)
			array_swap_out(&follow_up->tids, i);
		else
			awaited |= thread->last.time_ns >= sampler->tick_ns;
	}
	follow_up->delay_ns *= FOLLOW_UP_GROWTH;
	follow_up->due_ns = awaited && !last && ++follow_up->count < FOLLOW_UPS ?
				    clock_now_ns() + follow_up->delay_ns :
				    0;
	if (!follow_up->due_ns)
		follow_up->delay_ns = follow_up->count = 0;
}

/* Closes the event of the thread that has gone longest without using it, of those that are not runnable. */
static bool evict_clock(struct sampler_state *sampler)
{
	struct target_thread *thread, *oldest = NULL;

	TAILQ_FOREACH(thread, &sampler->hot, link)
		if (thread->perf.clock && (thread->perf.stopped || target_state_is_asleep(thread->state)) &&
		    (!oldest || thread->perf.used_ns < oldest->perf.used_ns))
			oldest = thread;
	if (!oldest)
		return false;
	perf_sampling_finish(sampler, oldest);
	return true;
}

static struct perf_clock *create_clock(struct sampler_state *sampler, const struct target_thread *thread,
				       int64_t period_ns)
{
	errno = EMFILE;
	if (!sampler->perf_clocks_left)
		return NULL;
	return perf_clock_create(&sampler->perf, thread->tid, period_ns, sampler->options.kernel_frames,
				 thread->perf.single);
}

static bool open_clock(struct sampler_state *sampler, struct target_thread *thread, int64_t period_ns)
{
	thread->perf.single =
		thread->perf.requests < EARLY_SAMPLES || behaviour_switches_often(sampler, thread);

	struct perf_clock *clock = create_clock(sampler, thread, period_ns);
	/* mmap gives EPERM at the limit on locked memory. */
	bool ran_out = !clock && (errno == EMFILE || errno == EPERM || errno == ENOMEM);

	if (ran_out && evict_clock(sampler))
		clock = create_clock(sampler, thread, period_ns);
	if (!clock && errno != ESRCH && (ran_out || !sampler->policy.ptrace))
		sampler_state_notice(sampler, NOTICE_NO_PERF_CLOCK,
				     "no perf event could be had for thread %d (%s), so %s; the limits are "
				     "`ulimit -n`, `ulimit -l` and kernel.perf_event_mlock_kb",
				     thread->tid, strerror(errno),
				     sampler->policy.ptrace ? "it is interrupted instead" :
							      "its running time reads [running]");
	sampler->perf_clocks_left -= clock != NULL;
	thread->perf.clock = clock;
	if (!thread->perf.requests)
		thread->perf.stack = STACK_UNSEEN;
	return clock;
}

/*
 * A thread that has just woken is at the start of its work.  A random period of one to three of its
 * timeslices makes the sample as likely to fall in any part of that work.
 */
static int64_t short_period_ns(struct sampler_state *sampler, const struct target_thread *thread)
{
	int64_t least_ns = MAX(thread->behaviour.timeslice_ns, SHORT_PERIOD_NS);

	if (!behaviour_switches_often(sampler, thread))
		return SHORT_PERIOD_NS;
	return least_ns + (int64_t)random_below(&sampler->random, 2 * (uint64_t)least_ns);
}

/* How long a thread that switches rapidly will take to run for so long.  Any other may do so at once. */
static int64_t time_to_run_ns(const struct sampler_state *sampler, const struct target_thread *thread,
			      int64_t run_ns)
{
	const struct thread_behaviour *behaviour = &thread->behaviour;

	if (!behaviour_switches_rapidly(sampler, thread) || !behaviour->new_run_ns)
		return run_ns;

	int64_t scaled_ns =
		(int64_t)((double)run_ns * (double)behaviour->new_ns / (double)behaviour->new_run_ns);

	return MAX(run_ns, MIN(scaled_ns, sampler->period_ns / FOLLOW_UP_GROWTH / FOLLOW_UP_GROWTH));
}

static bool ask_for_stack(struct sampler_state *sampler, struct target_thread *thread)
{
	struct perf_follow_up *follow_up = &sampler->follow_up;
	int64_t period_ns = short_period_ns(sampler, thread);

	if (thread->perf.clock)
		perf_clock_start(thread->perf.clock, period_ns);
	else if (!open_clock(sampler, thread, period_ns))
		return false;
	thread->perf.stopped = thread->perf.continuous = false;
	thread->perf.owes_stack = true;
	thread->perf.requests += thread->perf.requests < EARLY_SAMPLES;
	array_push(&follow_up->tids, thread->tid);
	follow_up->delay_ns =
		MAX(follow_up->delay_ns, time_to_run_ns(sampler, thread, period_ns) + FOLLOW_UP_SLACK_NS);
	follow_up->due_ns = clock_now_ns() + follow_up->delay_ns;
	return true;
}

bool perf_sampling_sample(struct sampler_state *sampler, struct target_thread *thread,
			  struct sample_timing timing)
{
	struct thread_perf *perf = &thread->perf;
	struct snapshot snapshot = target_thread_snapshot(sampler, thread);

	/* No interrupt has replaced the stack that was kept back. */
	if (perf->owes_stack && perf->stopped)
		deliver(sampler, thread, false);
	if (perf->exec)
		perf_sampling_close(sampler, thread);

	struct sample sample = { .timing = timing, .stack = perf->stack, .snapshot = &snapshot };

	if (perf->continuous) {
		take_sample(sampler, thread, &sample, true);
	} else if (perf->owes_stack || ask_for_stack(sampler, thread)) {
		sample.stack = STACK_COMING;
	} else {
		return false;
	}
	perf->used_ns = sampler->tick_ns;
	target_thread_report(sampler, thread, CHANGE_RUNNABLE, sample, NULL);
	return true;
}
