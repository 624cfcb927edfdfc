/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/perf_sampling.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "sampler/behaviour.h"
#include "sampler/hazards.h"
#include "sampler/maps_cache.h"
#include "sampler/target_thread.h"

/* Perf events get one in eight of the spare descriptors, within limits. */
enum { DESCRIPTORS_PER_CLOCK = 8, MIN_CLOCKS = 16, MAX_CLOCKS = 512 };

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

static bool open_clock(struct sampler_state *sampler, struct target_thread *thread)
{
	struct perf_clock *clock = NULL;

	errno = EMFILE;
	if (sampler->perf_clocks_left)
		clock = perf_clock_create(&sampler->perf, thread->tid, sampler->period_ns,
					  sampler->options.kernel_frames);
	if (!clock && errno != ESRCH && !sampler->policy.ptrace)
		sampler_state_notice(
			sampler, NOTICE_NO_PERF_CLOCK,
			"no perf event could be had for thread %d (%s), so its running time reads "
			"[running]; the limits are `ulimit -n`, `ulimit -l` and "
			"kernel.perf_event_mlock_kb",
			thread->tid, strerror(errno));
	sampler->perf_clocks_left -= clock != NULL;
	thread->perf = (struct thread_perf){ .clock = clock, .stack = STACK_COMING };
	return clock;
}

/* Puts the event's new sample into `sample`, whose snapshot is empty.  False if it has none. */
static bool take_sample(struct sampler_state *sampler, struct target_thread *thread, struct sample *sample,
			bool alive)
{
	struct thread_perf *perf = &thread->perf;
	struct snapshot *snapshot = sample->snapshot;
	struct perf_kernel_frames kernel;
	struct perf_batch batch = perf_clock_read(perf->clock, perf->promised, snapshot, &kernel);

	sampler->counts.perf_records_lost += batch.records_lost;
	if (batch.outcome == PERF_NOT_DUE)
		return false;
	if (batch.outcome == PERF_NO_STACK) {
		sample->stack = perf->stack = STACK_UNSEEN;
		return true;
	}
	if (alive)
		maps_cache_fit(sampler, thread, snapshot, false);
	if (alive && snapshot->maps && !thread->process->stuck_workers)
		sampler->options.hooks.copy_stack(thread->owner, snapshot);
	perf->stack = STACK_LAST_RUN;
	sample->stack = STACK_TAKEN;
	sample->kernel_frame_count = kernel.count;
	if (kernel.count)
		sample->kernel_frames = xmemdup(kernel.addresses, kernel.count * sizeof(*kernel.addresses));
	return true;
}

bool perf_sampling_sample(struct sampler_state *sampler, struct target_thread *thread,
			  struct sample_timing timing)
{
	struct thread_perf *perf = &thread->perf;
	bool opened = !perf->clock;

	if (opened && !open_clock(sampler, thread))
		return false;
	if (!opened)
		perf_sampling_deliver(sampler, thread);

	struct snapshot snapshot = target_thread_snapshot(sampler, thread);
	struct sample sample = { .timing = timing, .stack = perf->stack, .snapshot = &snapshot };

	/* The first sample has just been read, and is a tick old, so this tick gets the next one. */
	if (opened || perf->promised || perf->first_read_ns == sampler->tick_ns)
		sample.stack = STACK_COMING;
	else
		take_sample(sampler, thread, &sample, true);
	if (sample.stack == STACK_UNSEEN)
		hazards_note_spared(sampler, thread);
	perf->promised = sample.stack == STACK_COMING;
	target_thread_report(sampler, thread, CHANGE_RUNNABLE, sample, NULL);
	return true;
}

uint64_t perf_sampling_peek(const struct target_thread *thread)
{
	return thread->perf.clock ? perf_clock_peek(thread->perf.clock, thread->perf.promised) : 0;
}

/* A promise that a closing event cannot keep gets the stack before, if there is one. */
static void deliver(struct sampler_state *sampler, struct target_thread *thread, bool closing)
{
	struct thread_perf *perf = &thread->perf;

	if (!perf->promised || !sampler->scratch)
		return;

	struct snapshot snapshot = target_thread_snapshot(sampler, thread);
	struct sample sample = { .stack = perf->stack == STACK_COMING ? STACK_UNSEEN : perf->stack,
				 .snapshot = &snapshot };

	if (!take_sample(sampler, thread, &sample, !closing) && !closing)
		return;
	if (sample.stack == STACK_UNSEEN && !closing)
		hazards_note_spared(sampler, thread);
	perf->promised = false;
	perf->first_read_ns = perf->first_read_ns ?: sampler->tick_ns;
	target_thread_report_stack(sampler, thread, sample);
}

void perf_sampling_deliver(struct sampler_state *sampler, struct target_thread *thread)
{
	deliver(sampler, thread, false);
}

void perf_sampling_deliver_all(struct sampler_state *sampler)
{
	struct target_thread *thread;

	TAILQ_FOREACH(thread, &sampler->hot, link) {
		uint64_t sp = thread->perf.promised ? perf_sampling_peek(thread) : 0;

		behaviour_note_sp(sampler, thread, sp);
		if (sp && !behaviour_has_deep_stack(sampler, thread))
			deliver(sampler, thread, false);
	}
}

void perf_sampling_close(struct sampler_state *sampler, struct target_thread *thread)
{
	deliver(sampler, thread, true);
	perf_sampling_discard(sampler, thread);
}

void perf_sampling_discard(struct sampler_state *sampler, struct target_thread *thread)
{
	sampler->perf_clocks_left += thread->perf.clock != NULL;
	perf_clock_destroy(thread->perf.clock);
	thread->perf = (struct thread_perf){ 0 };
}
