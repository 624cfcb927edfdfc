/* SPDX-License-Identifier: GPL-3.0-or-later */
/* sampler/behaviour.h, on the made-up counts of a thread that does not exist, and so never sleeps. */
#include "sampler/behaviour.h"

#include "base/clock.h"
#include "lib/unit.h"

static struct sampler_state sampler;
static struct target_process process = { .pid = INT32_MAX };
static struct target_thread thread = { .tid = INT32_MAX, .process = &process };

/* Visits the thread after it has run for so long in user mode, and says whether it may be interrupted. */
static bool is_safe_after(int64_t run_ns, uint64_t timeslices)
{
	sampler.tick_ns += 10 * NS_PER_MS;
	thread.proc.times.run_ns += run_ns;
	thread.proc.times.timeslices += timeslices;
	behaviour_update(&sampler, &thread,
			 &(struct task_stat){ .state = 'R', .user_ticks = 1, .cpu_ticks = 1 }, STOP_NEEDLESS);
	assert_int_equal(behaviour_is_steady(&sampler, &thread), behaviour_is_computing(&thread));
	return behaviour_is_computing(&thread);
}

static void a_transfer_that_waits_for_cpu_is_not_taken_for_computing(void **state UNUSED)
{
	assert_false(is_safe_after(2 * NS_PER_MS, 100));
	assert_false(is_safe_after(0, 0));
	assert_false(is_safe_after(10 * NS_PER_US, 1));
	assert_true(is_safe_after(5 * NS_PER_MS, 1));
	assert_true(is_safe_after(0, 0));
	assert_false(is_safe_after(2 * NS_PER_MS, 100));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_transfer_that_waits_for_cpu_is_not_taken_for_computing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
