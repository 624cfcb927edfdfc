/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/running.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "process/memory.h"
#include "sampler/interrupts.h"
#include "sampler/maps_cache.h"

/*
 * A queued thread gets a processor only to stop.  If it were interrupted again at
 * once it would never get any work done, so it keeps its stack until it has run this long.
 */
#define FAIR_RUN_NS (200 * NS_PER_US)

#define SCHEDULER_TICK_NS (10 * NS_PER_MS) /* at most; by so much the run time can lag */
#define FIRST_BACKOFF_NS (100 * NS_PER_MS)
#define LONGEST_BACKOFF_NS (3600 * NS_PER_S)

static void report(struct sampler_state *sampler, struct target_thread *thread, struct sample_timing timing,
		   enum sample_stack stack)
{
	target_thread_report(sampler, thread, &(struct sample){ .timing = timing, .stack = stack }, NULL);
}

static uint64_t read_progress(const struct target_thread *thread)
{
	uint64_t mark = 0;
	char text[256];

	if (thread->backoff.watch == WATCH_BUFFER_END) {
		memory_read(thread->tid, thread->backoff.address - sizeof(mark), &mark, sizeof(mark));
		return mark;
	}
	proc_read(thread->process->pid, thread->tid, "io", text, sizeof(text));

	const char *reads = strstr(text, "syscr:");

	return reads ? strtoull(reads + strlen("syscr:"), NULL, 10) : 0;
}

void running_hold(struct target_thread *thread, const struct syscall_verdict *verdict, int64_t now_ns)
{
	struct restart_backoff *backoff = &thread->backoff;

	backoff->watch = verdict->watch;
	backoff->user_ticks = thread->user_ticks;
	backoff->address = verdict->buffer_end;
	if (backoff->watch != WATCH_IMPOSSIBLE)
		backoff->mark = read_progress(thread);
	if (backoff->watch == WATCH_READ_COUNT && !backoff->mark)
		backoff->watch = WATCH_IMPOSSIBLE;
	/* With no sign to go by, each hold is longer than the last, so that any call can finish. */
	if (backoff->watch == WATCH_IMPOSSIBLE) {
		backoff->length_ns = CLAMP(4 * backoff->length_ns, FIRST_BACKOFF_NS, LONGEST_BACKOFF_NS);
		backoff->until_ns = now_ns + backoff->length_ns;
	}
}

static bool is_backing_off(struct target_thread *thread, int64_t now_ns)
{
	struct restart_backoff *backoff = &thread->backoff;

	if (backoff->watch == WATCH_NOTHING || thread->process->stuck_workers)
		return false;
	/* The sign may never come, as when the buffer is wiped at once.  But time in user mode tells too. */
	if (thread->user_ticks > backoff->user_ticks + 1)
		*backoff = (struct restart_backoff){ .watch = WATCH_NOTHING };
	else if (backoff->watch == WATCH_IMPOSSIBLE ? now_ns >= backoff->until_ns :
						      read_progress(thread) != backoff->mark)
		backoff->watch = WATCH_NOTHING;
	return backoff->watch != WATCH_NOTHING;
}

/* Each arrival on a processor is a slice, and each departure a switch. */
static bool is_on_cpu(const struct target_thread *thread, const struct task_times *times)
{
	struct task_status status;

	return task_read_status(thread->process->pid, thread->tid, &status) &&
	       times->timeslices > status.switches;
}

static bool has_barely_run(const struct sampler_state *sampler, const struct target_thread *thread,
			   const struct task_times *times)
{
	uint64_t arrivals = times->timeslices - thread->detach_times.timeslices;
	int64_t ran_ns = times->run_ns - thread->detach_times.run_ns;
	int64_t fair_ns = sampler->stops_outstanding ? MAX(sampler->period_ns / 2, FAIR_RUN_NS) : FAIR_RUN_NS;

	if (!thread->just_detached || !sampler->has_schedstat)
		return false;
	if (arrivals == 0)
		return true;
	/* The run time stands still while the thread keeps its processor, so a small one proves nothing. */
	return sample_state_runnable(thread->state) && arrivals <= 2 && ran_ns > 0 && ran_ns < fair_ns &&
	       !is_on_cpu(thread, times);
}

static void reuse_stack(struct sampler_state *sampler, struct target_thread *thread,
			struct sample_timing timing)
{
	timing.state = thread->state <= SAMPLE_PREEMPTED ? SAMPLE_PREEMPTED : SAMPLE_WOKEN;
	report(sampler, thread, timing, STACK_SAME);
	thread->just_detached = true;
}

static bool open_perf(struct sampler_state *sampler, struct target_thread *thread)
{
	if (thread->perf || !sampler->perf.allowed)
		return thread->perf;
	errno = EMFILE;
	if (sampler->perf_clocks_left)
		thread->perf = perf_clock_create(&sampler->perf, thread->tid, sampler->period_ns,
						 sampler->options.kernel_frames);
	if (!thread->perf) {
		if (errno != ESRCH && sampler->options.mode == CAPTURE_PERF)
			sampler_state_notice(
				sampler, NOTICE_NO_PERF_CLOCK,
				"no perf event could be had for thread %d (%s), so its running time reads "
				"[running]; the limits are `ulimit -n`, `ulimit -l` and "
				"kernel.perf_event_mlock_kb",
				thread->tid, strerror(errno));
		return false;
	}
	sampler->perf_clocks_left--;
	thread->perf_seen = false;
	thread->perf_credit_ns = 0;
	thread->perf_run_ns = thread->times.run_ns;
	return true;
}

/*
 * Where only user mode may be sampled, the clock is silent while the thread is in the
 * kernel.  Each sample vouches for one period of running; what is beyond has no stack.
 */
static bool outran_its_samples(const struct sampler_state *sampler, struct target_thread *thread,
			       int64_t sampled_ns)
{
	int64_t ran_ns = thread->times.run_ns - thread->perf_run_ns;
	int64_t least_ns = -sampler->period_ns - SCHEDULER_TICK_NS;

	thread->perf_run_ns = thread->times.run_ns;
	thread->perf_credit_ns = MIN(thread->perf_credit_ns + sampled_ns - ran_ns, -least_ns);
	if (sampler->perf.kernel || sampled_ns || thread->perf_credit_ns > least_ns)
		return false;
	thread->perf_credit_ns = least_ns;
	return true;
}

static void sample_by_perf(struct sampler_state *sampler, struct target_thread *thread,
			   struct sample_timing timing, bool live)
{
	struct snapshot snapshot = target_thread_snapshot(sampler, thread);
	struct perf_kernel_frames kernel;
	struct perf_batch batch = perf_clock_read(thread->perf, &snapshot, &kernel);
	struct sample sample = { .timing = timing,
				 .stack = thread->perf_seen ? STACK_LAST_RUN : STACK_COMING };

	sampler->counts.perf_records_lost += batch.records_lost;
	if (outran_its_samples(sampler, thread, batch.run_ns))
		sample.stack = STACK_UNSEEN;
	if (batch.found) {
		if (live)
			maps_cache_fit(sampler, thread, &snapshot, false);
		if (live && snapshot.maps && !thread->process->stuck_workers)
			sampler->options.hooks.copy_stack(thread->owner, &snapshot);
		thread->perf_seen = true;
		sample.stack = STACK_TAKEN;
		sample.snapshot = target_thread_clone_snapshot(sampler, &snapshot);
		sample.kernel_frame_count = kernel.count;
		if (kernel.count)
			sample.kernel_frames =
				xmemdup(kernel.addresses, kernel.count * sizeof(*kernel.addresses));
	}
	target_thread_report(sampler, thread, &sample, NULL);
}

void running_discard(struct sampler_state *sampler, struct target_thread *thread)
{
	sampler->perf_clocks_left += thread->perf != NULL;
	perf_clock_destroy(thread->perf);
	thread->perf = NULL;
}

void running_finish(struct sampler_state *sampler, struct target_thread *thread)
{
	struct sample_timing timing = { .time_ns = thread->sampled_ns, .times = thread->times };

	if (thread->perf && thread->stack == STACK_COMING && sampler->scratch)
		sample_by_perf(sampler, thread, timing, false);
	running_discard(sampler, thread);
}

static bool prefers_perf(struct sampler_state *sampler, const struct target_thread *thread)
{
	if (thread->process->sanitized && !sampler->perf.allowed && sampler->options.mode != CAPTURE_PERF)
		sampler_state_notice(
			sampler, NOTICE_SANITIZER,
			"process %d is built with a sanitizer, whose leak check traces it at exit and can "
			"fail if wprof is taking a sample just then; --capture passive avoids that",
			thread->process->pid);
	return sampler->options.mode == CAPTURE_PERF || thread->unsafe_to_interrupt ||
	       thread->process->sanitized;
}

/* A thread that has a processor, or will have this one in a moment, is traced only briefly. */
static bool would_stop_soon(const struct target_thread *thread, const struct task_times *times)
{
	return thread->cpu == sched_getcpu() || is_on_cpu(thread, times);
}

/* Where ptrace is refused for good, perf events may still be had. */
static void interrupt_or_fall_back(struct sampler_state *sampler, struct target_thread *thread,
				   struct sample_timing timing)
{
	if (interrupts_start(sampler, thread, &timing))
		running_discard(sampler, thread);
	else if (!thread->process->ptrace_denied)
		return; /* it is on its way out */
	else if (open_perf(sampler, thread))
		sample_by_perf(sampler, thread, timing, true);
	else
		report(sampler, thread, timing, STACK_LOST);
}

static void sample_if_allowed(struct sampler_state *sampler, struct target_thread *thread,
			      const struct task_stat *stat, struct sample_timing timing)
{
	bool diverts = interrupts_divert_sigchld(thread, stat);
	bool perf_first = prefers_perf(sampler, thread) || diverts || interrupts_divert_alarm(thread, stat);

	if (diverts && thread->process->has_eintr_waiter && !sampler->perf.allowed)
		sampler_state_notice(
			sampler, NOTICE_SIGCHLD,
			"if a child of process %d exits during a sample, a wait in another of its threads "
			"can fail with EINTR; perf events would avoid that, and --capture passive does",
			thread->process->pid);
	if (perf_first && open_perf(sampler, thread))
		sample_by_perf(sampler, thread, timing, true);
	else if (sampler->options.mode == CAPTURE_PERF)
		report(sampler, thread, timing, STACK_UNSEEN);
	else if (is_backing_off(thread, timing.time_ns))
		report(sampler, thread, timing,
		       thread->backoff.watch == WATCH_IMPOSSIBLE ? STACK_UNSEEN : STACK_SAME);
	else if (has_barely_run(sampler, thread, &timing.times))
		reuse_stack(sampler, thread, timing);
	else if (diverts && !would_stop_soon(thread, &timing.times))
		report(sampler, thread, timing, STACK_COMING);
	else
		interrupt_or_fall_back(sampler, thread, timing);
}

void running_sample(struct sampler_state *sampler, struct target_thread *thread, const struct task_stat *stat,
		    struct sample_timing timing)
{
	timing.state = SAMPLE_RUNNING;
	if (timing.same_wait) {
		/* It has not had a processor since it was seen asleep. */
		timing.same_wait = false;
		timing.state = SAMPLE_WOKEN;
		report(sampler, thread, timing, STACK_SAME);
	} else if (thread->state == SAMPLE_WOKEN && !thread->just_detached && thread->no_new_runtime) {
		thread->valid_until_ns = timing.time_ns;
	} else if (thread->pending.active) {
		report(sampler, thread, timing, STACK_SAME);
	} else if (stat->io_worker) {
		report(sampler, thread, timing, STACK_NONE);
	} else if (stat->exiting) {
		report(sampler, thread, timing, STACK_LOST);
	} else if (sampler->options.mode == CAPTURE_PASSIVE) {
		report(sampler, thread, timing, STACK_UNSEEN);
	} else {
		sample_if_allowed(sampler, thread, stat, timing);
	}
}
