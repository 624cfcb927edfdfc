/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/policy.h"

/* A thread that has been given a CPU more often than this since its detach has had its chance to run. */
enum { MAX_STARVED_TIMESLICES = 2 };

struct mode_policy policy_for_mode(enum capture_mode mode, bool once)
{
	static const struct mode_policy policies[] = {
		[CAPTURE_AUTO] = { .ptrace = true, .perf = true },
		[CAPTURE_PTRACE] = { .ptrace = true },
		[CAPTURE_STOP_ALL] = { .ptrace = true,
				       .perf = true,
				       .stop_first = true,
				       .stop_sleepers = true,
				       .stop_together = true,
				       .visit_everyone = true },
		[CAPTURE_PERF] = { .perf = true },
		[CAPTURE_PASSIVE] = { 0 },
	};
	struct mode_policy policy = policies[mode];

	policy.once = once;
	policy.visit_everyone |= once;
	return policy;
}

/* /proc gives a blocked thread's SP and PC.  It is interrupted only to get its other registers. */
static enum sample_method for_blocked(const struct thread_facts *facts, const struct mode_policy *policy)
{
	bool requested = policy->ptrace && (facts->retry_hints >> RETRY_REGISTERS & 1);
	bool routine = policy->stop_sleepers && !facts->ends_late && !(facts->hazards & HAZARD_SIGALRM);
	bool harmless = facts->interruptible && facts->restarts_invisibly == FACT_YES &&
			!(facts->hazards & (HAZARD_SANITIZER | HAZARD_SIGCHLD | HAZARD_LEADER));
	bool possible = !facts->kernel_worker && !target_state_is_traced(facts->state) && !facts->seize;

	if (facts->back_in_wait && !facts->retry_hints && !policy->stop_sleepers)
		return METHOD_KEEP_WAIT;
	if (facts->restarts_invisibly == FACT_UNCHECKED)
		return METHOD_CHECK_SYSCALL;
	if (!(requested || routine) || !harmless || !possible || facts->has_seccomp_filter == FACT_YES)
		return METHOD_READ_BLOCKED;
	return facts->has_seccomp_filter == FACT_NO ? METHOD_INTERRUPT : METHOD_CHECK_SECCOMP;
}

/*
 * A thread that is waiting for CPU gets one only to stop.  Interrupted again at once, it would
 * never get any work done, so the stack of its last stop is reused until it has had a fair run.
 */
static enum sample_method interrupt_when_fair(const struct thread_facts *facts)
{
	bool detached = facts->state == TARGET_DETACHED && facts->has_times;
	/* Run time is stale while a thread stays on its CPU, so a small one needs a second check. */
	bool barely_ran = detached && sample_state_runnable(facts->last_state) &&
			  facts->timeslices_since_detach <= MAX_STARVED_TIMESLICES &&
			  facts->run_since_detach_ns > 0 && facts->run_since_detach_ns < facts->fair_run_ns;

	if (detached && facts->timeslices_since_detach == 0)
		return METHOD_REUSE_STOP;
	if (!barely_ran || facts->on_cpu == FACT_YES)
		return METHOD_INTERRUPT;
	return facts->on_cpu == FACT_UNCHECKED ? METHOD_CHECK_ON_CPU : METHOD_REUSE_STOP;
}

/* A perf event is harmless, so a runnable thread gets one unless only an interrupt can give its stack. */
static bool prefers_ptrace(const struct thread_facts *facts, const struct mode_policy *policy)
{
	/* A thread that makes transfers is still interrupted only while it computes: see hazards.c. */
	unsigned tolerated = HAZARD_LEADER | (facts->deep_stack && !policy->stop_first ? HAZARD_SHORT_IO : 0);
	bool trusted = facts->trusted && facts->advice != STOP_UNSAFE;
	bool in_script = facts->advice == STOP_SAFE || facts->advice == STOP_IF_STEADY;
	bool for_script = in_script || (facts->advice == STOP_IF_TRUSTED && trusted);

	/*
	 * Only an interrupt gives a script's frames, so it is enough that hazards.c checks the moment.  But a
	 * script that makes transfers may begin one just after the advice, and is left alone.
	 */
	if (for_script && !policy->stop_first)
		tolerated |= HAZARD_SIGCHLD | (in_script ? HAZARD_REDO : 0);
	if (!policy->ptrace || facts->seize == SEIZE_DENIED || (facts->hazards & ~tolerated))
		return false;
	return policy->stop_first || facts->deep_stack || for_script ||
	       (trusted && (facts->perf_misses_kernel || facts->owns_lock));
}

/*
 * Most calls out of an interpreter end before a perf event's sample comes, which then lacks the script's
 * frames.  So the runtime is asked again at about that time.  It is asked only once: polling would find the
 * moment between two transfers, and have the second interrupted.
 */
static enum sample_method perf_unless_call_ends(const struct thread_facts *facts)
{
	bool in_call = facts->advice > STOP_SAFE;

	return in_call && facts->may_ask_later ? METHOD_CHECK_ADVICE_LATER : METHOD_PERF;
}

static enum sample_method interrupt_when_safe(const struct thread_facts *facts,
					      const struct mode_policy *policy)
{
	enum sample_method method = interrupt_when_fair(facts);

	if (method != METHOD_INTERRUPT)
		return method;
	/* A runtime's advice holds only for microseconds, so it comes last. */
	if (facts->bad_moment == FACT_NO)
		return facts->advice && !facts->advice_is_fresh ? METHOD_CHECK_ADVICE : METHOD_INTERRUPT;
	if (facts->bad_moment == FACT_UNCHECKED)
		return METHOD_CHECK_MOMENT;
	if (policy->perf && !facts->perf_failed)
		return perf_unless_call_ends(facts);
	/* The counts at a first visit are those of the thread's whole life, and say little of the moment. */
	if ((facts->first_sample || policy->once) && !(facts->hazards & HAZARD_SHORT_IO))
		return METHOD_NEXT_STACK;
	return METHOD_UNSEEN_STACK;
}

static enum sample_method for_runnable(const struct thread_facts *facts, const struct mode_policy *policy)
{
	if (facts->same_wait)
		return METHOD_WOKEN;
	if (facts->last_state == SAMPLE_WOKEN && facts->state != TARGET_DETACHED && facts->no_new_runtime)
		return METHOD_KEEP;
	if (target_state_is_traced(facts->state))
		return METHOD_SAME_STACK;
	if (facts->kernel_worker)
		return METHOD_NO_STACK;
	if (facts->exiting)
		return METHOD_LOST_STACK;
	if (policy->perf && !facts->perf_failed) {
		bool interrupt = prefers_ptrace(facts, policy);

		/* For an ordinary user METHOD_QUEUED has no registers, and only guesses the stack. */
		if (facts->maybe_queued && !(interrupt && (facts->perf_misses_kernel || policy->stop_first)))
			return METHOD_QUEUED;
		if (!interrupt)
			return perf_unless_call_ends(facts);
	}
	if (!policy->ptrace)
		return METHOD_UNSEEN_STACK;
	if (facts->seize)
		return facts->seize == SEIZE_DENIED ? METHOD_LOST_STACK : METHOD_SKIP;
	if (facts->backing_off == FACT_UNCHECKED)
		return METHOD_CHECK_BACKOFF;
	if (facts->backing_off == FACT_YES)
		return facts->backoff_is_timed ? METHOD_UNSEEN_STACK : METHOD_SAME_STACK;
	return interrupt_when_safe(facts, policy);
}

enum sample_method policy_sample_method(const struct thread_facts *facts, const struct mode_policy *policy)
{
	return facts->blocked ? for_blocked(facts, policy) : for_runnable(facts, policy);
}
