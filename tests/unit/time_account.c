/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The time account, on simulated threads whose true times are known.  Times are in milliseconds. */
#include "collect/time_account.h"
#include "base/clock.h"
#include "base/random.h"
#include "lib/unit.h"

#define NS(ms) ((int64_t)((ms) * (double)NS_PER_MS))
#define assert_ms(ns, ms, margin) assert_in_range(ns, NS(MAX((ms) - (margin), 0)), NS((ms) + (margin)))
#define assert_time(activity, state, ms, margin) assert_ms(sim.ns[activity][INTERVAL_##state], ms, margin)

/* Takes a sample `gap` after the last.  The other arguments are members of struct step. */
#define sample(gap, state, ...) take_sample((struct step){ gap, SAMPLE_##state, __VA_ARGS__ })

enum { LOST = ATTRIBUTION_LOST, WORK, NAP, REST, ACTIVITIES };
enum { PERIOD = 10 };

struct step {
	double gap;
	enum sample_state state;
	uint32_t activity;
	double ran, queued; /* what the kernel counted during the gap */
	uint64_t timeslices;
	double unchanged; /* for how much of the gap the previous sample stayed true */
	double stopped;
};

static struct account_config config;
static struct simulation {
	struct time_account account;
	struct task_times times;
	int64_t now_ns, emitted_ns, longest_wait_ns;
	int64_t ns[ACTIVITIES][INTERVAL_ASLEEP + 1];
} sim;

static void record(UNUSED void *owner, const struct interval *interval)
{
	assert_int_equal(interval->start_ns, sim.emitted_ns);
	assert_true(interval->length_ns > 0 && interval->attribution.activity < ACTIVITIES);
	sim.emitted_ns += interval->length_ns;
	sim.ns[interval->attribution.activity][interval->as] += interval->length_ns;
	sim.longest_wait_ns = MAX(sim.longest_wait_ns, interval->wait_ns);
}

static void next_thread(uint32_t pool_key)
{
	time_account_deinit(&sim.account);
	sim = (struct simulation){ .account.pool_key = pool_key };
}

static int reset(UNUSED void **state)
{
	next_thread(0);
	account_config_deinit(&config);
	account_config_init(&config, NS(PERIOD), record);
	return 0;
}

static void take_sample(struct step step)
{
	sim.times.run_ns += NS(step.ran);
	sim.times.queue_ns += NS(step.queued);
	sim.times.timeslices += step.timeslices;

	struct sample_timing timing = {
		step.state, sim.now_ns + NS(step.gap), sim.now_ns + NS(step.unchanged),
		sim.times,  NS(step.stopped),	       .interrupted = step.state == SAMPLE_WOKEN
	};

	sim.now_ns = timing.time_ns;
	time_account_add(&sim.account, &config, &timing, (struct attribution){ 1, step.activity });
}

static void flush(void)
{
	time_account_flush(&sim.account, &config, sim.now_ns, NULL);
}

static void finish(double after)
{
	struct thread_end end = { { .time_ns = sim.now_ns + NS(after), .times = sim.times }, END_ALIVE };

	end.timing.unchanged_ns =
		sample_state_runnable(sim.account.last.state) ? sim.now_ns : end.timing.time_ns;
	time_account_finish(&sim.account, &config, &end, NULL);
	assert_int_equal(sim.emitted_ns, sim.now_ns + NS(after));
}

static void any_samples_add_up_to_the_time_watched(UNUSED void **state)
{
	for (uint64_t seed = 0; seed < 300; seed++) {
		uint64_t random = seed;

		next_thread(seed % 2);
		for (int i = 0; i < 200; i++) {
			struct step step = { .gap = (double)(random_below(&random, 3000) + 1) / 100 };

			step.unchanged = i ? step.gap * (double)random_below(&random, 100) / 100 : 0;
			step.ran = (double)random_below(&random, seed % 4 * 1000) / 100;
			step.queued = (double)random_below(&random, seed % 3 * 1000) / 100;
			step.timeslices = random_below(&random, 5);
			step.state = (enum sample_state)random_below(&random, SAMPLE_STOPPED + 1);
			step.activity = (uint32_t)random_below(&random, ACTIVITIES);
			take_sample(step);
			if (random_below(&random, 8) == 0)
				flush();
		}
		finish(PERIOD);
	}
}

/* The thread runs for 30% of the time, but ticks catch it in only 10%.  wprof stops it for another 2%. */
static void running_is_scaled_to_the_kernels_count_plus_stops(UNUSED void **state)
{
	for (int i = 0; i < 1000; i++) {
		if (i % 10 == 5)
			sample(PERIOD, RUNNING, WORK, .ran = 3, .timeslices = 1, .stopped = 2);
		else
			sample(PERIOD, BLOCKED, i % 2 ? NAP : REST, .ran = 3, .timeslices = 1);
		if (i % 25 == 24)
			flush();
	}
	assert_time(WORK, RUNNING, 3200, 30);
	assert_time(NAP, ASLEEP, 6800.0 * 4 / 9, 50);
}

/* The thread works for 20 of every 100, of which ticks see 10 and 30 by turns.  It is never preempted. */
static void sampling_noise_does_not_bias_working_time(UNUSED void **state)
{
	sample(0, BLOCKED, NAP);
	for (int i = 0; i < 20; i++) {
		sample(i % 2 ? 30 : 10, RUNNING, WORK, .ran = 20, .queued = 5, .timeslices = 1);
		sample(i % 2 ? 30 : 10, BLOCKED, NAP);
		sample(i % 2 ? 40 : 80, BLOCKED, NAP, .queued = 25, .timeslices = 1);
		flush();
	}
	assert_time(WORK, CPU_WAIT, 0, 10);
}

static void missed_running_goes_to_the_last_running_sample(UNUSED void **state)
{
	sample(0, BLOCKED, NAP);
	sample(PERIOD, RUNNING, WORK, .ran = 10);
	sample(PERIOD, BLOCKED, NAP);
	flush();
	sample(PERIOD, BLOCKED, NAP, .ran = 0.5);
	flush();
	assert_time(WORK, RUNNING, 10.5, 0.1);
}

/* With samples 100 apart, one of them represents more than it would at every tick. */
static void missed_running_goes_to_a_sample_of_the_same_pool(UNUSED void **state)
{
	next_thread(1);
	for (int i = 0; i < 10; i++)
		sample(100, RUNNING, WORK, .ran = 100);
	flush();
	for (uint32_t pool = 1; pool <= 2; pool++) {
		next_thread(pool);
		sample(0, BLOCKED, NAP);
		sample(200, BLOCKED, NAP, .ran = 80);
		flush();
		assert_time(WORK, RUNNING, pool == 1 ? 80 : 0, 0.1);
	}
}

static void running_that_is_never_caught_is_lost_or_in_the_syscall(UNUSED void **state)
{
	for (int i = 0; i <= 50; i++) {
		sample(PERIOD, BLOCKED, NAP, .ran = 2);
		if (i % 10 == 0)
			flush();
	}
	assert_time(LOST, RUNNING, 60, 1);
	sample(PERIOD, WOKEN, NAP);
	for (int i = 0; i < 10; i++)
		sample(PERIOD, BLOCKED, NAP, .ran = 2);
	flush();
	assert_time(NAP, RUNNING, 60, 1);
}

static void running_while_wprof_was_stopped_is_lost(UNUSED void **state)
{
	sample(0, BLOCKED, NAP);
	config.gap_start_ns = NS(PERIOD);
	config.gap_end_ns = NS(2000);
	sample(2000, BLOCKED, REST, .ran = 700, .timeslices = 3);
	finish(0);
	assert_time(LOST, RUNNING, 700, 1);
	assert_time(LOST, ASLEEP, 1290, 1);
}

static void a_long_gap_between_runnable_samples_can_be_sleep(UNUSED void **state)
{
	sample(0, BLOCKED, NAP);
	sample(PERIOD, WOKEN, REST);
	flush();
	sample(200, RUNNING, WORK, .ran = 10, .queued = 10, .timeslices = 8);
	finish(0);
	assert_time(NAP, ASLEEP, 180, 15);
}

static void a_woken_thread_waits_for_cpu_at_the_end_of_its_sleep(UNUSED void **state)
{
	sample(0, BLOCKED, NAP);
	sample(200, BLOCKED, REST, .queued = 80, .timeslices = 1, .unchanged = 190);
	finish(0);
	assert_time(NAP, ASLEEP, 120, 6);
	assert_time(NAP, CPU_WAIT, 80, 6);
}

/* Half the ticks find the thread just woken, though it hardly waits.  In the end it really does. */
static void woken_samples_get_the_counted_wait_and_the_one_in_progress(UNUSED void **state)
{
	for (int i = 0; i < 50; i++) {
		sample(PERIOD, WOKEN, NAP, .queued = 0.1, .timeslices = 10);
		sample(PERIOD, BLOCKED, NAP, .queued = 0.1, .timeslices = 10);
	}
	flush();
	assert_time(NAP, CPU_WAIT, 20, 1);
	for (int i = 0; i < 20; i++)
		sample(PERIOD, WOKEN, REST);
	flush();
	assert_time(REST, CPU_WAIT, 195, 1);
}

/* The thread gets 4 of every 100, and later 4 of every 400.  The kernel counts each wait only as it ends. */
static void uncounted_waits_for_cpu_are_not_running(UNUSED void **state)
{
	sample(100, PREEMPTED, WORK, .ran = 40, .queued = 960, .timeslices = 10);
	sample(90, PREEMPTED, WORK);
	flush();
	assert_time(WORK, RUNNING, 4, 1);
	sample(310, PREEMPTED, WORK, .ran = 4, .queued = 396, .timeslices = 1);
	sample(390, PREEMPTED, WORK);
	finish(100);
	assert_time(WORK, RUNNING, 9, 2);
}

static void stolen_time_is_waiting_for_cpu(UNUSED void **state)
{
	config.steal_share = 0.25;
	sample(0, RUNNING, WORK);
	sample(100, RUNNING, WORK, .ran = 80);
	flush();
	assert_time(WORK, CPU_WAIT, 20, 1);
}

static void a_wait_is_as_long_as_the_thread_stayed_in_it(UNUSED void **state)
{
	for (int i = 0; i < 100; i++)
		sample(i ? PERIOD : 0, BLOCKED, NAP, .timeslices = 10);
	flush();
	assert_true(sim.longest_wait_ns < NS(PERIOD));
	time_account_flush(&sim.account, &config, NS(1200), NULL);
	finish(500);
	assert_ms(sim.longest_wait_ns, 500, 10);
}

static void an_attribution_can_come_late_or_change(UNUSED void **state)
{
	config.has_times = false;
	sample(0, RUNNING, ATTRIBUTION_PENDING);
	sample(PERIOD, RUNNING, WORK);
	sample(PERIOD, BLOCKED, LOST);
	time_account_amend(&sim.account, (struct attribution){ 1, NAP });
	time_account_move(&sim.account, &config, NS(50), (struct attribution){ 1, REST });
	finish(100);
	assert_time(WORK, RUNNING, 15, 0);
	assert_time(NAP, ASLEEP, 35, 0);
	assert_time(REST, ASLEEP, 70, 0);
}

static void a_flush_waits_for_a_stack_that_is_coming(UNUSED void **state)
{
	sample(0, RUNNING, ATTRIBUTION_PENDING);
	sample(PERIOD, BLOCKED, NAP, .ran = 5, .timeslices = 1);
	flush();
	time_account_resolve(&sim.account, WORK);
	finish(0);
	assert_time(WORK, RUNNING, 5, 0.1);
}

/* It looks runnable at each tick, and the kernel has counted none of its long wait for CPU yet. */
static void running_exceeds_the_kernels_count_only_by_its_lag(UNUSED void **state)
{
	sample(0, RUNNING, WORK, .ran = 5, .timeslices = 1);
	sample(200, RUNNING, WORK, .ran = 1);
	finish(0);
	assert_time(WORK, RUNNING, 11, 0.1);
}

/* Each thread is seen once, and runs for 2 after the 1 that was counted by then. */
static void threads_that_exit_share_what_their_process_counted(UNUSED void **state)
{
	int64_t running_ns = 0;

	for (int i = 1; i <= 1000; i++) {
		struct sample_timing timing = { SAMPLE_RUNNING, NS(5), 0, { NS(1), 0, 1 }, .born = true };

		next_thread(0);
		time_account_add(&sim.account, &config, &timing, (struct attribution){ 1, WORK });
		timing.unchanged_ns = NS(5);
		timing.time_ns = NS(10);
		time_account_finish(&sim.account, &config, &(struct thread_end){ timing, END_COUNTED }, NULL);
		account_config_note_exits(&config, NS(2 * i));
		running_ns += sim.ns[WORK][INTERVAL_RUNNING];
	}
	assert_ms(running_ns, 3000, 100);
}

/* It is one of thousands, and has run for 1 in the 10,000 of its life. */
static void a_late_first_sample_does_not_make_a_sleeper_run(UNUSED void **state)
{
	struct sample_timing timing = { SAMPLE_RUNNING, NS(1000), 0, { NS(1), 0, 20 }, .age_ns = NS(10000) };

	time_account_add(&sim.account, &config, &timing, (struct attribution){ 1, WORK });
	flush();
	assert_time(WORK, RUNNING, 0, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(any_samples_add_up_to_the_time_watched, reset),
		cmocka_unit_test_setup(running_is_scaled_to_the_kernels_count_plus_stops, reset),
		cmocka_unit_test_setup(sampling_noise_does_not_bias_working_time, reset),
		cmocka_unit_test_setup(missed_running_goes_to_the_last_running_sample, reset),
		cmocka_unit_test_setup(missed_running_goes_to_a_sample_of_the_same_pool, reset),
		cmocka_unit_test_setup(running_that_is_never_caught_is_lost_or_in_the_syscall, reset),
		cmocka_unit_test_setup(running_while_wprof_was_stopped_is_lost, reset),
		cmocka_unit_test_setup(a_long_gap_between_runnable_samples_can_be_sleep, reset),
		cmocka_unit_test_setup(a_woken_thread_waits_for_cpu_at_the_end_of_its_sleep, reset),
		cmocka_unit_test_setup(woken_samples_get_the_counted_wait_and_the_one_in_progress, reset),
		cmocka_unit_test_setup(uncounted_waits_for_cpu_are_not_running, reset),
		cmocka_unit_test_setup(stolen_time_is_waiting_for_cpu, reset),
		cmocka_unit_test_setup(a_wait_is_as_long_as_the_thread_stayed_in_it, reset),
		cmocka_unit_test_setup(an_attribution_can_come_late_or_change, reset),
		cmocka_unit_test_setup(a_late_first_sample_does_not_make_a_sleeper_run, reset),
		cmocka_unit_test_setup(a_flush_waits_for_a_stack_that_is_coming, reset),
		cmocka_unit_test_setup(running_exceeds_the_kernels_count_only_by_its_lag, reset),
		cmocka_unit_test_setup(threads_that_exit_share_what_their_process_counted, reset),
	};

	return cmocka_run_group_tests(tests, NULL, reset);
}
