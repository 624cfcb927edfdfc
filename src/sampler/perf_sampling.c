/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/perf_sampling.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "sampler/maps_cache.h"
#include "sampler/target_thread.h"

/* The most by which schedstat's run time can lag: one scheduler tick at HZ=100. */
#define SCHEDULER_TICK_NS (10 * NS_PER_MS)

/* Perf events get one in eight of the spare descriptors, within limits. */
enum { DESCRIPTORS_PER_CLOCK = 8, MIN_CLOCKS = 16, MAX_CLOCKS = 512 };

bool perf_sampling_init(struct sampler_state *sampler, struct error *error)
{
	long clocks = CLAMP(sampler->files.spare / DESCRIPTORS_PER_CLOCK, MIN_CLOCKS, MAX_CLOCKS);
	struct error refusal;

	sampler->perf_clocks_left = (size_t)clocks;
	sampler->files.spare = MAX(sampler->files.spare - clocks, 0);
	return !sampler->policy.perf || perf_access_init(&sampler->perf, &refusal) ||
	       sampler->policy.ptrace || error_set(error, "--capture perf cannot work: %s", refusal.message);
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
	thread->perf = (struct thread_perf){ .clock = clock, .run_ns = thread->proc.times.run_ns };
	return clock;
}

/*
 * Where only user mode may be sampled, the event is silent while the thread is in the kernel.
 * Each sample earns credit for one period of running; run time beyond the credit has no stack.
 */
static bool outran_its_samples(const struct sampler_state *sampler, struct target_thread *thread,
			       int64_t sampled_ns)
{
	struct thread_perf *perf = &thread->perf;
	int64_t ran_ns = thread->proc.times.run_ns - perf->run_ns;
	int64_t limit_ns = sampler->period_ns + SCHEDULER_TICK_NS;

	perf->run_ns = thread->proc.times.run_ns;
	perf->credit_ns = MIN(perf->credit_ns + sampled_ns - ran_ns, limit_ns);
	if (sampler->perf.kernel || sampled_ns || perf->credit_ns > -limit_ns)
		return false;
	perf->credit_ns = -limit_ns;
	return true;
}

static void report_newest(struct sampler_state *sampler, struct target_thread *thread,
			  struct sample_timing timing, bool alive)
{
	struct snapshot snapshot = target_thread_snapshot(sampler, thread);
	struct perf_kernel_frames kernel;
	struct perf_batch batch = perf_clock_read(thread->perf.clock, &snapshot, &kernel);
	struct sample sample = { .timing = timing,
				 .stack = thread->perf.has_sampled ? STACK_LAST_RUN : STACK_COMING };

	sampler->counts.perf_records_lost += batch.records_lost;
	if (outran_its_samples(sampler, thread, batch.run_ns))
		sample.stack = STACK_UNSEEN;
	if (batch.found) {
		if (alive)
			maps_cache_fit(sampler, thread, &snapshot, false);
		if (alive && snapshot.maps && !thread->process->stuck_workers)
			sampler->options.hooks.copy_stack(thread->owner, &snapshot);
		thread->perf.has_sampled = true;
		sample.stack = STACK_TAKEN;
		sample.snapshot = &snapshot;
		sample.kernel_frame_count = kernel.count;
		if (kernel.count)
			sample.kernel_frames =
				xmemdup(kernel.addresses, kernel.count * sizeof(*kernel.addresses));
	}
	target_thread_report(sampler, thread, CHANGE_RUNNABLE, sample, NULL);
}

bool perf_sampling_sample(struct sampler_state *sampler, struct target_thread *thread,
			  struct sample_timing timing)
{
	if (!thread->perf.clock && !(sampler->perf.allowed && open_clock(sampler, thread)))
		return false;
	report_newest(sampler, thread, timing, true);
	return true;
}

void perf_sampling_close(struct sampler_state *sampler, struct target_thread *thread)
{
	sampler->perf_clocks_left += thread->perf.clock != NULL;
	perf_clock_destroy(thread->perf.clock);
	thread->perf.clock = NULL;
}

void perf_sampling_finish(struct sampler_state *sampler, struct target_thread *thread)
{
	struct sample_timing timing = { .time_ns = thread->last.time_ns, .times = thread->proc.times };

	if (thread->perf.clock && thread->last.stack == STACK_COMING && sampler->scratch)
		report_newest(sampler, thread, timing, false);
	perf_sampling_close(sampler, thread);
}
