/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/visit.h"

#include <string.h>

#include "base/clock.h"
#include "sampler/behaviour.h"
#include "sampler/blocked.h"
#include "sampler/discovery.h"
#include "sampler/hazards.h"
#include "sampler/idle.h"
#include "sampler/interrupts.h"
#include "sampler/maps_cache.h"
#include "sampler/perf_sampling.h"
#include "sampler/queued.h"
#include "sampler/target_set.h"
#include "sampler/target_thread.h"

/* An exiting thread has no user stack.  If it is gone within this time, its exit is not sampled. */
#define BRIEF_EXIT_NS (100 * NS_PER_MS)

/* In a trial at 999 Hz beside 8 busy threads, this cut a thread's loss of throughput from 74% to 4-18%. */
#define FAIR_RUN_NS (200 * NS_PER_US)

/* About as long as a new perf event takes to give a sample. */
#define ADVICE_PAUSE_NS (50 * NS_PER_US)

/* A thread that keeps waking while it is being read is treated as runnable at the last attempt. */
enum { ATTEMPTS = 3 };

/* One attempt to sample a thread. */
struct attempt {
	struct sample_timing timing;
	bool no_new_runtime, blocked;
	enum stop_advice advice;
	struct task_stat stat;
	struct task_syscall syscall; /* if blocked */
};

static struct thread_facts gather_facts(struct sampler_state *sampler, const struct target_thread *thread,
					const struct attempt *attempt)
{
	struct thread_facts facts = {
		.state = thread->state,
		.last_state = thread->last.state,
		.blocked = attempt->blocked,
		.kernel_worker = attempt->stat.kernel_worker,
		.exiting = attempt->stat.exiting,
		.same_wait = attempt->timing.same_wait,
		.no_new_runtime = attempt->no_new_runtime,
		.retry_hints = thread->retry_hints,
		.hazards = hazards_of(sampler, thread, &attempt->stat),
		.perf_failed = attempt->blocked || !perf_sampling_is_allowed(sampler),
		.maybe_queued = queued_is_possible(sampler, thread),
		.first_sample = !thread->last.time_ns,
		.perf_misses_kernel = !sampler->perf.kernel,
		.owns_lock = thread->extra_sample,
		.trusted = behaviour_is_trusted(thread),
		.deep_stack = behaviour_has_deep_stack(sampler, thread),
		.advice = attempt->advice,
		.may_ask_later = !thread->perf.continuous,
		.interruptible = attempt->stat.state == 'S',
		.has_times = sampler->has_schedstat,
		.fair_run_ns = MAX(sampler->stops_outstanding ? sampler->period_ns / 2 : 0, FAIR_RUN_NS),
	};

	if (thread->state == TARGET_DETACHED) {
		facts.timeslices_since_detach =
			thread->proc.times.timeslices - thread->detach.times.timeslices;
		facts.run_since_detach_ns = thread->proc.times.run_ns - thread->detach.times.run_ns;
		/* A thread that was interrupted on its way into a wait may be in a later one by now. */
		facts.back_in_wait = attempt->timing.same_wait && thread->detach.was_asleep;
	}
	return facts;
}

/* The kernel counts a timeslice when a thread gets a CPU, and a context switch when it loses it. */
static enum lazy_fact check_on_cpu(const struct target_thread *thread)
{
	struct task_status status;
	bool read = task_read_status(thread->process->pid, thread->tid, &status);

	return read && thread->proc.times.timeslices > status.switches ? FACT_YES : FACT_NO;
}

static void renew_advice(struct thread_facts *facts, enum stop_advice advice)
{
	/* The moment was judged by the earlier advice. */
	if (facts->advice == STOP_SAFE && advice != STOP_SAFE)
		facts->bad_moment = FACT_UNCHECKED;
	facts->advice = advice;
	facts->advice_is_fresh = true;
}

static void ask_later(const struct sampler_state *sampler, struct target_thread *thread,
		      struct thread_facts *facts)
{
	nanosleep(&(struct timespec){ .tv_nsec = ADVICE_PAUSE_NS }, NULL);
	facts->advice = behaviour_ask_runtime(sampler, thread);
	facts->may_ask_later = facts->advice_is_fresh = false;
	facts->bad_moment = FACT_UNCHECKED;
	/* The call has ended that soon, so it was no transfer. */
	if (facts->advice == STOP_SAFE)
		behaviour_note_safe_wait(sampler, thread);
}

static enum attempt_result report_runnable(struct sampler_state *sampler, struct target_thread *thread,
					   const struct attempt *attempt, enum sample_method method)
{
	static const enum sample_stack stacks[] = {
		[METHOD_WOKEN] = STACK_SAME,	      [METHOD_REUSE_STOP] = STACK_SAME,
		[METHOD_SAME_STACK] = STACK_SAME,     [METHOD_NEXT_STACK] = STACK_COMING,
		[METHOD_UNSEEN_STACK] = STACK_UNSEEN, [METHOD_NO_STACK] = STACK_NONE,
		[METHOD_LOST_STACK] = STACK_LOST,
	};
	struct sample sample = { .timing = attempt->timing, .stack = stacks[method] };
	bool reused = method == METHOD_REUSE_STOP;

	sample.timing.same_wait = false;
	if (reused || method == METHOD_WOKEN)
		sample.timing.state =
			reused && thread->last.state <= SAMPLE_PREEMPTED ? SAMPLE_PREEMPTED : SAMPLE_WOKEN;
	if (method == METHOD_UNSEEN_STACK)
		hazards_note_spared(sampler, thread);
	target_thread_report(sampler, thread, reused ? CHANGE_STOP_SAMPLED : CHANGE_RUNNABLE, sample, NULL);
	return ATTEMPT_DONE;
}

/* Does what the policy says, until that is a method that ends the attempt. */
static enum attempt_result follow_policy(struct sampler_state *sampler, struct target_thread *thread,
					 const struct attempt *attempt)
{
	struct thread_facts facts = gather_facts(sampler, thread, attempt);
	struct snapshot snapshot;

	for (;;) {
		enum sample_method method = policy_sample_method(&facts, &sampler->policy);

		switch (method) {
		case METHOD_CHECK_SYSCALL:
			blocked_describe(sampler, thread, &attempt->syscall, &snapshot);
			target_thread_locate(thread, &snapshot);
			hazards_note_blocked(thread, &attempt->stat);
			facts.hazards = hazards_of(sampler, thread, &attempt->stat);
			facts.restarts_invisibly =
				syscall_restarts_invisibly(&snapshot.syscall) ? FACT_YES : FACT_NO;
			facts.ends_late = syscall_ends_late(&snapshot.syscall);
			break;
		case METHOD_CHECK_SECCOMP:
			facts.has_seccomp_filter = hazards_check_seccomp(thread);
			break;
		case METHOD_CHECK_BACKOFF:
			facts.backing_off = hazards_check_backoff(thread, attempt->timing.time_ns);
			facts.backoff_is_timed = thread->backoff.watch == WATCH_IMPOSSIBLE;
			break;
		case METHOD_CHECK_ON_CPU:
			facts.on_cpu = check_on_cpu(thread);
			break;
		case METHOD_CHECK_MOMENT:
			facts.bad_moment =
				hazards_check_moment(sampler, thread, &attempt->stat, facts.advice);
			break;
		case METHOD_CHECK_ADVICE:
			renew_advice(&facts, behaviour_ask_runtime(sampler, thread));
			break;
		case METHOD_CHECK_ADVICE_LATER:
			ask_later(sampler, thread, &facts);
			break;
		case METHOD_INTERRUPT:
			hazards_warn(sampler, thread, facts.hazards);
			facts.seize = interrupts_start(sampler, thread, &attempt->timing, facts.blocked);
			if (facts.seize != SEIZE_STARTED)
				break;
			if (!facts.blocked)
				perf_sampling_close(sampler, thread);
			return ATTEMPT_DONE;
		case METHOD_QUEUED:
			facts.maybe_queued = queued_sample(sampler, thread, attempt->timing);
			if (!facts.maybe_queued)
				break;
			perf_sampling_pause(thread);
			return ATTEMPT_DONE;
		case METHOD_PERF:
			if (!thread->born && !thread->perf.requests)
				interrupts_name_tracer(sampler, thread);
			if (perf_sampling_sample(sampler, thread, attempt->timing))
				return ATTEMPT_DONE;
			facts.perf_failed = true;
			break;
		case METHOD_READ_BLOCKED:
			return blocked_sample(sampler, thread, &attempt->stat, &snapshot, attempt->timing);
		case METHOD_KEEP_WAIT:
			target_thread_change(thread, CHANGE_BLOCKED);
			/* fall through */
		case METHOD_KEEP:
			target_thread_confirm(thread, attempt->timing.time_ns);
			return ATTEMPT_DONE;
		case METHOD_SKIP:
			return ATTEMPT_DONE;
		default:
			return report_runnable(sampler, thread, attempt, method);
		}
	}
}

/* Updates what a sample refers to: the maps, the names, and the collector's record of the thread. */
static void prepare(struct sampler_state *sampler, struct target_thread *thread, const struct task_stat *stat)
{
	bool needs_maps = stat->state != 'R' || sampler->policy.ptrace || sampler->policy.perf;

	/* A stack that the thread's event owes is read with the maps from before an exec. */
	if (stat->exiting || stat->exec_signature != thread->process->maps_signs.exec_signature)
		perf_sampling_finish(sampler, thread);

	bool exec = needs_maps && !stat->exiting && maps_cache_refresh(sampler, thread, stat);

	memcpy(thread->name, stat->name, sizeof(thread->name));
	thread->process->ignores_children = stat->ignores_children;
	if (!stat->exiting) {
		thread->process->code_start = stat->code_start;
		thread->process->stack_start = stat->stack_start;
	}
	if (exec || !thread->owner)
		hazards_begin_program(sampler, thread);
	if (maps_cache_lacks_abi(thread->process))
		sampler_state_notice(
			sampler, NOTICE_NO_ABI,
			"process %d is a 32-bit program, whose stacks and system calls wprof cannot read on this CPU",
			thread->process->pid);
	target_set_check_names(sampler, thread->process, thread->tid, exec);
	if (!thread->owner)
		thread->owner = sampler->options.hooks.thread_found(thread->process->owner, thread->tid);
}

static enum attempt_result try_sample(struct sampler_state *sampler, struct target_thread *thread,
				      struct attempt *attempt)
{
	struct task_syscall *syscall = &attempt->syscall;

	target_thread_change(thread, CHANGE_EXPIRED);
	prepare(sampler, thread, &attempt->stat);
	perf_sampling_check(sampler, thread, attempt->blocked);
	if (!attempt->blocked)
		return follow_policy(sampler, thread, attempt);
	if (!target_thread_read_syscall(sampler, thread, syscall))
		return blocked_sample_unreadable(sampler, thread, &attempt->stat, attempt->timing);
	if (syscall->running)
		return ATTEMPT_MOVED;
	/* A kernel worker has a copy of the registers of the system call that created it. */
	if (attempt->stat.kernel_worker)
		syscall->number = -1;
	/* After an interrupt, a sleeper runs once to get back into its system call. */
	attempt->timing.same_wait |= target_thread_ran_once(thread) && thread->last.state == SAMPLE_BLOCKED &&
				     syscall->number >= 0 &&
				     target_thread_is_at(thread, syscall->sp, syscall->pc);
	return follow_policy(sampler, thread, attempt);
}

/* The thread went at some time since it was last seen; the midpoint is right on average. */
static enum visit_result drop(struct sampler_state *sampler, struct target_thread *thread, int64_t now_ns)
{
	int64_t gone_ns = thread->exiting_ns > thread->last.valid_until_ns ? thread->exiting_ns : now_ns;

	discovery_watch_births(sampler);
	target_set_drop(sampler, thread, (thread->last.valid_until_ns + gone_ns) / 2);
	return VISIT_GONE;
}

static bool is_briefly_exiting(struct target_thread *thread, const struct task_stat *stat, int64_t now_ns)
{
	if (stat->exiting && !thread->exiting_ns)
		thread->exiting_ns = now_ns;
	return stat->exiting && now_ns - thread->exiting_ns < BRIEF_EXIT_NS;
}

static bool is_as_reported(struct target_thread *thread, const struct task_stat *stat)
{
	bool stopped = task_is_stopped(stat), was_stopped = thread->last.state == SAMPLE_STOPPED;

	if (stat->state == 'R' || strcmp(stat->name, thread->name) != 0)
		return false;
	if (stopped || (thread->freezer_checked && !was_stopped))
		return stopped == was_stopped;
	thread->process->frozen = blocked_is_frozen(thread);
	return thread->process->frozen == was_stopped;
}

static enum visit_result sample_if_changed(struct sampler_state *sampler, struct target_thread *thread,
					   struct attempt attempt, bool resample)
{
	for (int count = 1; target_thread_read_stat(sampler, thread, &attempt.stat); count++) {
		if (is_briefly_exiting(thread, &attempt.stat, attempt.timing.time_ns) ||
		    (attempt.stat.state == 't' && interrupts_caused_stop(thread)))
			return VISIT_UNCHANGED;
		if (attempt.timing.same_wait && !resample && is_as_reported(thread, &attempt.stat)) {
			target_thread_confirm(thread, attempt.timing.time_ns);
			return VISIT_UNCHANGED;
		}
		if (attempt.stat.state == 'R' && !attempt.timing.same_wait)
			attempt.advice = behaviour_ask_runtime(sampler, thread);
		if (count == 1 && !attempt.timing.same_wait)
			behaviour_update(sampler, thread, &attempt.stat, attempt.advice);
		attempt.timing.times = thread->proc.times;
		attempt.blocked = attempt.stat.state != 'R' && count < ATTEMPTS;

		enum attempt_result result = try_sample(sampler, thread, &attempt);

		if (result == ATTEMPT_DONE)
			return VISIT_SAMPLED;
		if (result == ATTEMPT_GONE || !target_thread_read_times(sampler, thread))
			break;
		attempt.timing.same_wait = attempt.no_new_runtime = false;
	}
	return drop(sampler, thread, attempt.timing.time_ns);
}

enum visit_result visit(struct sampler_state *sampler, struct target_thread *thread, bool thorough)
{
	struct sample_timing timing = { SAMPLE_RUNNING, sampler->ended_ns ?: clock_now_ns(), .times = { 0 } };
	const struct task_times before = thread->proc.times, *times = &thread->proc.times;
	bool first = thread->state == TARGET_NEW;

	sampler_state_note_progress(sampler, timing.time_ns);
	/* A second worker got stuck without reading the process's memory, so even its /proc files block. */
	if (thread->process->stuck_workers > 1)
		return VISIT_UNCHANGED;
	if (target_state_is_traced(thread->state) && interrupts_still_awaited(sampler, thread))
		return VISIT_UNCHANGED;
	if (!target_thread_read_times(sampler, thread))
		return drop(sampler, thread, timing.time_ns);

	/* The run time is stale while a thread is on a CPU, but its timeslice was counted as it got there. */
	bool no_new_runtime =
		!first && before.timeslices == times->timeslices && before.run_ns == times->run_ns;

	if (first)
		idle_note_new_thread(thread);
	else if (!no_new_runtime)
		target_thread_note_run(thread);
	timing.same_wait = target_state_is_asleep(thread->state);

	bool resample = thread->retry_hints ||
			(sampler->policy.stop_sleepers && syscall_restarts_invisibly(&thread->last.syscall));

	if (timing.same_wait && !resample && !thorough) {
		target_thread_confirm(thread, timing.time_ns);
		if (thread->may_have_forked)
			discovery_check_children(sampler, thread);
		return VISIT_UNCHANGED;
	}
	if (timing.same_wait)
		target_thread_confirm(thread, sampler->previous_tick_ns);
	else if (thread->tier == TIER_COLD)
		idle_date_waking(sampler, thread, times->run_ns - before.run_ns, &timing);
	if (!timing.same_wait)
		discovery_watch_births(sampler);

	enum visit_result result = sample_if_changed(
		sampler, thread, (struct attempt){ .timing = timing, .no_new_runtime = no_new_runtime },
		resample);

	if (result == VISIT_SAMPLED && target_state_is_traced(thread->state))
		interrupts_expect(sampler, thread);
	if (result == VISIT_SAMPLED && !timing.same_wait)
		discovery_check_children(sampler, thread);
	return result;
}
