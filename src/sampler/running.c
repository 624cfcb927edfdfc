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
#define FIRST_HOLD_NS (100 * NS_PER_MS)
#define LONGEST_HOLD_NS (3600 * NS_PER_S)

static void report(struct capture *capture, struct subject *subject, struct sample_timing timing,
		   enum sample_stack stack)
{
	capture_report(capture, subject, &(struct sample){ .timing = timing, .stack = stack }, NULL);
}

static uint64_t hold_mark(const struct subject *subject)
{
	uint64_t mark = 0;
	char text[256];

	if (subject->hold.watch == WATCH_BUFFER_END) {
		memory_read(subject->tid, subject->hold.address - sizeof(mark), &mark, sizeof(mark));
		return mark;
	}
	proc_read(subject->process->pid, subject->tid, "io", text, sizeof(text));

	const char *reads = strstr(text, "syscr:");

	return reads ? strtoull(reads + strlen("syscr:"), NULL, 10) : 0;
}

void running_hold(struct subject *subject, const struct syscall_verdict *verdict, int64_t now_ns)
{
	struct hold *hold = &subject->hold;

	hold->watch = verdict->watch;
	hold->user_ticks = subject->user_ticks;
	hold->address = verdict->buffer_end;
	if (hold->watch != WATCH_IMPOSSIBLE)
		hold->mark = hold_mark(subject);
	if (hold->watch == WATCH_READ_COUNT && !hold->mark)
		hold->watch = WATCH_IMPOSSIBLE;
	/* With no sign to go by, each hold is longer than the last, so that any call can finish. */
	if (hold->watch == WATCH_IMPOSSIBLE) {
		hold->length_ns = CLAMP(4 * hold->length_ns, FIRST_HOLD_NS, LONGEST_HOLD_NS);
		hold->until_ns = now_ns + hold->length_ns;
	}
}

static bool is_held(struct subject *subject, int64_t now_ns)
{
	struct hold *hold = &subject->hold;

	if (hold->watch == WATCH_NOTHING || subject->process->stalls)
		return false;
	/* The sign may never come, as when the buffer is wiped at once.  But time in user mode tells too. */
	if (subject->user_ticks > hold->user_ticks + 1)
		*hold = (struct hold){ .watch = WATCH_NOTHING };
	else if (hold->watch == WATCH_IMPOSSIBLE ? now_ns >= hold->until_ns :
						   hold_mark(subject) != hold->mark)
		hold->watch = WATCH_NOTHING;
	return hold->watch != WATCH_NOTHING;
}

/* Each arrival on a processor is a slice, and each departure a switch. */
static bool is_on_processor(const struct subject *subject, const struct task_times *times)
{
	struct task_status status;

	return task_read_status(subject->process->pid, subject->tid, &status) &&
	       times->timeslices > status.switches;
}

static bool has_barely_run(const struct capture *capture, const struct subject *subject,
			   const struct task_times *times)
{
	uint64_t arrivals = times->timeslices - subject->release_times.timeslices;
	int64_t ran_ns = times->run_ns - subject->release_times.run_ns;
	int64_t fair_ns = capture->crowded ? MAX(capture->period_ns / 2, FAIR_RUN_NS) : FAIR_RUN_NS;

	if (!subject->released || !capture->has_schedstat)
		return false;
	if (arrivals == 0)
		return true;
	/* The run time stands still while the thread keeps its processor, so a small one proves nothing. */
	return sample_state_runnable(subject->state) && arrivals <= 2 && ran_ns > 0 && ran_ns < fair_ns &&
	       !is_on_processor(subject, times);
}

static void reuse_stack(struct capture *capture, struct subject *subject, struct sample_timing timing)
{
	timing.state = subject->state <= SAMPLE_PREEMPTED ? SAMPLE_PREEMPTED : SAMPLE_WOKEN;
	report(capture, subject, timing, STACK_SAME);
	subject->released = true;
}

static bool open_perf(struct capture *capture, struct subject *subject)
{
	if (subject->perf || !capture->perf.allowed)
		return subject->perf;
	errno = EMFILE;
	if (capture->perf_clocks_left)
		subject->perf = perf_clock_create(&capture->perf, subject->tid, capture->period_ns,
						  capture->options.kernel_frames);
	if (!subject->perf) {
		if (errno != ESRCH && capture->options.mode == CAPTURE_PERF)
			capture_notice(
				capture, NOTICE_NO_PERF_CLOCK,
				"no perf event could be had for thread %d (%s), so its running time reads "
				"[running]; the limits are `ulimit -n`, `ulimit -l` and "
				"kernel.perf_event_mlock_kb",
				subject->tid, strerror(errno));
		return false;
	}
	capture->perf_clocks_left--;
	subject->perf_seen = false;
	subject->perf_credit_ns = 0;
	subject->perf_run_ns = subject->times.run_ns;
	return true;
}

/*
 * Where only user mode may be sampled, the clock is silent while the thread is in the
 * kernel.  Each sample vouches for one period of running; what is beyond has no stack.
 */
static bool outran_its_samples(const struct capture *capture, struct subject *subject, int64_t sampled_ns)
{
	int64_t ran_ns = subject->times.run_ns - subject->perf_run_ns;
	int64_t least_ns = -capture->period_ns - SCHEDULER_TICK_NS;

	subject->perf_run_ns = subject->times.run_ns;
	subject->perf_credit_ns = MIN(subject->perf_credit_ns + sampled_ns - ran_ns, -least_ns);
	if (capture->perf.kernel || sampled_ns || subject->perf_credit_ns > least_ns)
		return false;
	subject->perf_credit_ns = least_ns;
	return true;
}

static void sample_by_perf(struct capture *capture, struct subject *subject, struct sample_timing timing,
			   bool live)
{
	struct snapshot snapshot = capture_snapshot(capture, subject);
	struct perf_kernel_frames kernel;
	struct perf_harvest harvest = perf_clock_read(subject->perf, &snapshot, &kernel);
	struct sample sample = { .timing = timing,
				 .stack = subject->perf_seen ? STACK_LAST_RUN : STACK_COMING };

	capture->counts.perf_records_lost += harvest.records_lost;
	if (outran_its_samples(capture, subject, harvest.run_ns))
		sample.stack = STACK_UNSEEN;
	if (harvest.found) {
		if (live)
			maps_cache_fit(capture, subject, &snapshot, false);
		if (live && snapshot.maps && !subject->process->stalls)
			capture->options.hooks.copy_stack(subject->owner, &snapshot);
		subject->perf_seen = true;
		sample.stack = STACK_TAKEN;
		sample.snapshot = capture_keep(capture, &snapshot);
		sample.kernel_frame_count = kernel.count;
		if (kernel.count)
			sample.kernel_frames =
				xmemdup(kernel.addresses, kernel.count * sizeof(*kernel.addresses));
	}
	capture_report(capture, subject, &sample, NULL);
}

void running_discard(struct capture *capture, struct subject *subject)
{
	capture->perf_clocks_left += subject->perf != NULL;
	perf_clock_destroy(subject->perf);
	subject->perf = NULL;
}

void running_finish(struct capture *capture, struct subject *subject)
{
	struct sample_timing timing = { .time_ns = subject->sampled_ns, .times = subject->times };

	if (subject->perf && subject->stack == STACK_COMING && capture->scratch)
		sample_by_perf(capture, subject, timing, false);
	running_discard(capture, subject);
}

static bool prefers_perf(struct capture *capture, const struct subject *subject)
{
	if (subject->process->sanitized && !capture->perf.allowed && capture->options.mode != CAPTURE_PERF)
		capture_notice(
			capture, NOTICE_SANITIZER,
			"process %d is built with a sanitizer, whose leak check traces it at exit and can "
			"fail if wprof is taking a sample just then; --capture passive avoids that",
			subject->process->pid);
	return capture->options.mode == CAPTURE_PERF || subject->unsafe_to_interrupt ||
	       subject->process->sanitized;
}

/* A thread that has a processor, or will have this one in a moment, is traced only briefly. */
static bool would_stop_soon(const struct subject *subject, const struct task_times *times)
{
	return subject->cpu == sched_getcpu() || is_on_processor(subject, times);
}

/* Where ptrace is refused for good, perf events may still be had. */
static void interrupt_or_fall_back(struct capture *capture, struct subject *subject,
				   struct sample_timing timing)
{
	if (interrupts_start(capture, subject, &timing))
		running_discard(capture, subject);
	else if (!subject->process->barred)
		return; /* it is on its way out */
	else if (open_perf(capture, subject))
		sample_by_perf(capture, subject, timing, true);
	else
		report(capture, subject, timing, STACK_LOST);
}

static void sample_if_allowed(struct capture *capture, struct subject *subject, const struct task_stat *stat,
			      struct sample_timing timing)
{
	bool diverts = interrupts_divert_sigchld(subject, stat);
	bool perf_first = prefers_perf(capture, subject) || diverts || interrupts_divert_alarm(subject, stat);

	if (diverts && subject->process->touchy && !capture->perf.allowed)
		capture_notice(
			capture, NOTICE_SIGCHLD,
			"if a child of process %d exits during a sample, a wait in another of its threads "
			"can fail with EINTR; perf events would avoid that, and --capture passive does",
			subject->process->pid);
	if (perf_first && open_perf(capture, subject))
		sample_by_perf(capture, subject, timing, true);
	else if (capture->options.mode == CAPTURE_PERF)
		report(capture, subject, timing, STACK_UNSEEN);
	else if (is_held(subject, timing.time_ns))
		report(capture, subject, timing,
		       subject->hold.watch == WATCH_IMPOSSIBLE ? STACK_UNSEEN : STACK_SAME);
	else if (has_barely_run(capture, subject, &timing.times))
		reuse_stack(capture, subject, timing);
	else if (diverts && !would_stop_soon(subject, &timing.times))
		report(capture, subject, timing, STACK_COMING);
	else
		interrupt_or_fall_back(capture, subject, timing);
}

void running_sample(struct capture *capture, struct subject *subject, const struct task_stat *stat,
		    struct sample_timing timing)
{
	timing.state = SAMPLE_RUNNING;
	if (timing.same_wait) {
		/* It has not had a processor since it was seen asleep. */
		timing.same_wait = false;
		timing.state = SAMPLE_WOKEN;
		report(capture, subject, timing, STACK_SAME);
	} else if (subject->state == SAMPLE_WOKEN && !subject->released && subject->unmoved) {
		subject->verified_ns = timing.time_ns;
	} else if (subject->pending.active) {
		report(capture, subject, timing, STACK_SAME);
	} else if (stat->io_worker) {
		report(capture, subject, timing, STACK_NONE);
	} else if (stat->exiting) {
		report(capture, subject, timing, STACK_LOST);
	} else if (capture->options.mode == CAPTURE_PASSIVE) {
		report(capture, subject, timing, STACK_UNSEEN);
	} else {
		sample_if_allowed(capture, subject, stat, timing);
	}
}
