/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sampler's choice of how to sample a thread, and the transitions between a thread's states. */
#include "sampler/policy.h"

#include "lib/unit.h"

/* The methods expected in the modes auto, stop-all, perf and passive.  See also the ptrace mode's own test.
 */
#define METHODS(a, b, c, d) \
	{ \
		[CAPTURE_AUTO] = METHOD_##a, [CAPTURE_STOP_ALL] = METHOD_##b, [CAPTURE_PERF] = METHOD_##c, \
		[CAPTURE_PASSIVE] = METHOD_##d \
	}
#define ALWAYS(method) METHODS(method, method, method, method)
#define WITH_PTRACE(method) METHODS(method, method, PERF, UNSEEN_STACK)
#define NO_PERF(method) METHODS(method, method, UNSEEN_STACK, UNSEEN_STACK)
#define SLEEPER_IN_STOP_ALL(method) METHODS(READ_BLOCKED, method, READ_BLOCKED, READ_BLOCKED)

#define UNKNOWN .backing_off = FACT_NO
#define TRUSTED .trusted = true, .perf_misses_kernel = true
#define RUNS UNKNOWN, TRUSTED, .bad_moment = FACT_NO
#define BAD_MOMENT UNKNOWN, .bad_moment = FACT_YES
#define DETACHED RUNS, .state = TARGET_DETACHED, .has_times = true, .fair_run_ns = 200
#define STARVED DETACHED, .timeslices_since_detach = 1, .run_since_detach_ns = 50
#define SLEEPS .blocked = true, .interruptible = true, .restarts_invisibly = FACT_YES
#define UNFILTERED SLEEPS, .has_seccomp_filter = FACT_NO
#define REQUESTED .retry_hints = 1 << RETRY_REGISTERS

static const struct policy_case {
	struct thread_facts facts;
	enum sample_method methods[CAPTURE_PASSIVE + 1];
} cases[] = {
	{ { TRUSTED }, WITH_PTRACE(CHECK_BACKOFF) },
	{ { UNKNOWN }, METHODS(PERF, CHECK_MOMENT, PERF, UNSEEN_STACK) },
	{ { UNKNOWN, .perf_failed = true }, NO_PERF(CHECK_MOMENT) },
	{ { UNKNOWN, .deep_stack = true }, WITH_PTRACE(CHECK_MOMENT) },
	{ { UNKNOWN, .deep_stack = true, .bad_moment = FACT_NO }, WITH_PTRACE(INTERRUPT) },
	{ { UNKNOWN, .deep_stack = true, .hazards = HAZARD_SHORT_IO },
	  METHODS(CHECK_MOMENT, PERF, PERF, UNSEEN_STACK) },
	{ { UNKNOWN, .trusted = true }, METHODS(PERF, CHECK_MOMENT, PERF, UNSEEN_STACK) },
	{ { UNKNOWN, .trusted = true, .owns_lock = true }, WITH_PTRACE(CHECK_MOMENT) },
	{ { UNKNOWN, .advice = STOP_SAFE, .bad_moment = FACT_NO }, WITH_PTRACE(CHECK_ADVICE) },
	{ { UNKNOWN, .advice = STOP_SAFE, .advice_is_fresh = true, .bad_moment = FACT_NO },
	  WITH_PTRACE(INTERRUPT) },
	{ { UNKNOWN, .advice = STOP_SAFE, .hazards = HAZARD_SHORT_IO }, WITH_PTRACE(PERF) },
	{ { UNKNOWN, .advice = STOP_IF_TRUSTED }, METHODS(PERF, CHECK_MOMENT, PERF, UNSEEN_STACK) },
	{ { UNKNOWN, .advice = STOP_IF_TRUSTED, .trusted = true }, WITH_PTRACE(CHECK_MOMENT) },
	{ { UNKNOWN, .advice = STOP_IF_TRUSTED, .trusted = true, .hazards = HAZARD_SHORT_IO },
	  WITH_PTRACE(PERF) },
	{ { UNKNOWN, TRUSTED, .advice = STOP_UNSAFE }, METHODS(PERF, CHECK_MOMENT, PERF, UNSEEN_STACK) },
	{ { UNKNOWN, .advice = STOP_UNSAFE, .may_ask_later = true },
	  METHODS(CHECK_ADVICE_LATER, CHECK_MOMENT, CHECK_ADVICE_LATER, UNSEEN_STACK) },
	{ { BAD_MOMENT, TRUSTED }, WITH_PTRACE(PERF) },
	{ { BAD_MOMENT, .perf_failed = true }, NO_PERF(UNSEEN_STACK) },
	{ { BAD_MOMENT, .perf_failed = true, .first_sample = true }, NO_PERF(NEXT_STACK) },
	{ { BAD_MOMENT, .perf_failed = true, .first_sample = true, .hazards = HAZARD_SHORT_IO },
	  NO_PERF(UNSEEN_STACK) },
	{ { UNKNOWN, .maybe_queued = true, .deep_stack = true },
	  METHODS(QUEUED, CHECK_MOMENT, QUEUED, UNSEEN_STACK) },
	{ { RUNS, .maybe_queued = true }, METHODS(INTERRUPT, INTERRUPT, QUEUED, UNSEEN_STACK) },
	{ { RUNS, .hazards = HAZARD_REDO }, WITH_PTRACE(PERF) },
	{ { RUNS }, WITH_PTRACE(INTERRUPT) },
	{ { RUNS, .hazards = HAZARD_LEADER }, WITH_PTRACE(INTERRUPT) },
	{ { RUNS, .hazards = HAZARD_SHORT_IO }, WITH_PTRACE(PERF) },
	{ { RUNS, .hazards = HAZARD_SANITIZER }, WITH_PTRACE(PERF) },
	{ { RUNS, .hazards = HAZARD_SIGCHLD }, WITH_PTRACE(PERF) },
	{ { RUNS, .hazards = HAZARD_SIGALRM }, WITH_PTRACE(PERF) },
	{ { RUNS, .hazards = HAZARD_SHORT_IO, .perf_failed = true }, NO_PERF(INTERRUPT) },
	{ { RUNS, .seize = SEIZE_MISSED }, WITH_PTRACE(SKIP) },
	{ { RUNS, .seize = SEIZE_DENIED }, WITH_PTRACE(PERF) },
	{ { RUNS, .seize = SEIZE_DENIED, .perf_failed = true }, NO_PERF(LOST_STACK) },
	{ { TRUSTED, .backing_off = FACT_YES }, WITH_PTRACE(SAME_STACK) },
	{ { TRUSTED, .backing_off = FACT_YES, .backoff_is_timed = true }, WITH_PTRACE(UNSEEN_STACK) },
	{ { RUNS, .same_wait = true }, ALWAYS(WOKEN) },
	{ { RUNS, .last_state = SAMPLE_WOKEN, .no_new_runtime = true }, ALWAYS(KEEP) },
	{ { RUNS, .state = TARGET_STOPPING }, ALWAYS(SAME_STACK) },
	{ { RUNS, .kernel_worker = true }, ALWAYS(NO_STACK) },
	{ { RUNS, .exiting = true }, ALWAYS(LOST_STACK) },
	{ { DETACHED, .last_state = SAMPLE_WOKEN, .no_new_runtime = true }, WITH_PTRACE(REUSE_STOP) },
	{ { DETACHED, .timeslices_since_detach = 1, .run_since_detach_ns = 200 }, WITH_PTRACE(INTERRUPT) },
	{ { DETACHED, .timeslices_since_detach = 3, .run_since_detach_ns = 50 }, WITH_PTRACE(INTERRUPT) },
	{ { RUNS, .state = TARGET_DETACHED, .has_times = false }, WITH_PTRACE(INTERRUPT) },
	{ { STARVED }, WITH_PTRACE(CHECK_ON_CPU) },
	{ { STARVED, .on_cpu = FACT_NO }, WITH_PTRACE(REUSE_STOP) },
	{ { STARVED, .on_cpu = FACT_YES }, WITH_PTRACE(INTERRUPT) },

	{ { .blocked = true }, ALWAYS(CHECK_SYSCALL) },
	{ { .blocked = true, .back_in_wait = true },
	  METHODS(KEEP_WAIT, CHECK_SYSCALL, KEEP_WAIT, KEEP_WAIT) },
	{ { .blocked = true, .back_in_wait = true, REQUESTED }, ALWAYS(CHECK_SYSCALL) },
	{ { SLEEPS }, SLEEPER_IN_STOP_ALL(CHECK_SECCOMP) },
	{ { UNFILTERED }, SLEEPER_IN_STOP_ALL(INTERRUPT) },
	{ { UNFILTERED, .ends_late = true }, ALWAYS(READ_BLOCKED) },
	{ { UNFILTERED, .hazards = HAZARD_SIGALRM }, ALWAYS(READ_BLOCKED) },
	{ { UNFILTERED, REQUESTED, .ends_late = true },
	  METHODS(INTERRUPT, INTERRUPT, READ_BLOCKED, READ_BLOCKED) },
	{ { UNFILTERED, REQUESTED, .hazards = HAZARD_SANITIZER }, ALWAYS(READ_BLOCKED) },
	{ { UNFILTERED, REQUESTED, .hazards = HAZARD_SIGCHLD }, ALWAYS(READ_BLOCKED) },
	{ { UNFILTERED, REQUESTED, .hazards = HAZARD_LEADER }, ALWAYS(READ_BLOCKED) },
	{ { UNFILTERED, REQUESTED, .kernel_worker = true }, ALWAYS(READ_BLOCKED) },
	{ { UNFILTERED, REQUESTED, .seize = SEIZE_MISSED }, ALWAYS(READ_BLOCKED) },
	{ { UNFILTERED, REQUESTED, .state = TARGET_TRACED_AWAKE }, ALWAYS(READ_BLOCKED) },
	{ { SLEEPS, REQUESTED, .has_seccomp_filter = FACT_YES }, ALWAYS(READ_BLOCKED) },
	{ { .blocked = true, REQUESTED, .restarts_invisibly = FACT_YES }, ALWAYS(READ_BLOCKED) },
	{ { .blocked = true, REQUESTED, .interruptible = true, .restarts_invisibly = FACT_NO },
	  ALWAYS(READ_BLOCKED) },
};

static void each_mode_chooses_the_expected_method(UNUSED void **state)
{
	for (enum capture_mode mode = 0; mode < COUNT_OF(cases->methods); mode++) {
		struct mode_policy policy = policy_for_mode(mode, false);

		for (size_t i = 0; i < COUNT_OF(cases); i++)
			if (mode != CAPTURE_PTRACE &&
			    policy_sample_method(&cases[i].facts, &policy) != cases[i].methods[mode])
				fail_msg("case %zu, in mode %d", i, mode);
	}
}

static void the_ptrace_mode_is_auto_without_perf_events(UNUSED void **state)
{
	struct mode_policy automatic = policy_for_mode(CAPTURE_AUTO, false),
			   ptrace = policy_for_mode(CAPTURE_PTRACE, false);

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct thread_facts forbidden = cases[i].facts;

		forbidden.perf_failed = true;
		assert_int_equal(policy_sample_method(&cases[i].facts, &ptrace),
				 policy_sample_method(&forbidden, &automatic));
	}
}

/* The list of traced threads and the validity of a sample both rely on these. */
static void transitions_keep_the_invariants(UNUSED void **state)
{
	for (enum target_state from = TARGET_NEW; from < TARGET_STATE_COUNT; from++) {
		bool traced = target_state_is_traced(from);

		assert_int_equal(target_state_after(from, CHANGE_UNTRACED) != TARGET_INVALID, traced);
		assert_int_not_equal(target_state_after(from, CHANGE_EXPIRED), TARGET_INVALID);
		for (enum target_change change = 0; change < CHANGE_COUNT; change++) {
			enum target_state to = target_state_after(from, change);
			bool keeps_sample = change == CHANGE_UNTRACED && target_state_is_asleep(from);

			if (to == TARGET_INVALID)
				continue;
			assert_int_not_equal(to, TARGET_NEW);
			assert_false(traced && (change == CHANGE_SEIZED || change == CHANGE_STOP_SAMPLED));
			assert_int_equal(target_state_is_traced(to),
					 change == CHANGE_SEIZED || (traced && change != CHANGE_UNTRACED));
			assert_int_equal(target_state_is_asleep(to),
					 change == CHANGE_BLOCKED || keeps_sample);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_mode_chooses_the_expected_method),
		cmocka_unit_test(the_ptrace_mode_is_auto_without_perf_events),
		cmocka_unit_test(transitions_keep_the_invariants),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
