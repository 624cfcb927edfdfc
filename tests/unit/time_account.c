/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The time account, on threads whose true times are known because they are made up. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/random.h"
#include "collect/time_account.h"

#define PERIOD_NS (10 * NS_PER_MS)
#define START_NS NS_PER_S

enum { WORK = 1, NAP, REST, PLACES };

struct bench {
	struct time_account account;
	struct account_config config;
	struct task_times times;
	int64_t end_ns, longest_wait_ns;
	int64_t ns[PLACES][INTERVAL_ASLEEP + 1];
};

static void record(void *owner, const struct interval *interval)
{
	struct bench *bench = owner;

	assert_int_equal(interval->start_ns, bench->end_ns);
	assert_true(interval->length_ns > 0);
	bench->end_ns += interval->length_ns;
	bench->ns[interval->attribution.activity][interval->as] += interval->length_ns;
	bench->longest_wait_ns = MAX(bench->longest_wait_ns, interval->wait_ns);
}

static struct bench new_bench(void)
{
	struct bench bench = { .end_ns = START_NS };

	account_config_init(&bench.config, PERIOD_NS, record);
	return bench;
}

static void add(struct bench *bench, enum sample_state state, uint32_t activity, int64_t unchanged_ns,
		int64_t time_ns)
{
	struct sample_timing timing = { state, START_NS + time_ns, START_NS + unchanged_ns, bench->times };

	time_account_add(&bench->account, &bench->config, &timing, (struct attribution){ 1, activity });
}

static void finish(struct bench *bench, int64_t end_ns)
{
	time_account_finish(&bench->account, &bench->config, START_NS + end_ns, bench);
	time_account_deinit(&bench->account);
	account_config_deinit(&bench->config);
	assert_int_equal(bench->end_ns, START_NS + end_ns);
}

static void assert_near(int64_t ns, int64_t wanted_ms, int64_t margin_ms)
{
	assert_in_range(ns / NS_PER_MS, wanted_ms - margin_ms, wanted_ms + margin_ms);
}

static void any_samples_add_up_to_the_time_watched(UNUSED void **state)
{
	for (uint64_t seed = 0; seed < 300; seed++) {
		struct bench bench = new_bench();
		uint64_t random = seed;
		int64_t now_ns = 0;

		for (int i = 0; i < 200; i++) {
			int64_t step_ns = (int64_t)random_below(&random, 3 * PERIOD_NS) + 1;
			int64_t unchanged_ns =
				i ? now_ns + (int64_t)random_below(&random, (uint64_t)step_ns) : 0;

			now_ns += step_ns;
			bench.times.run_ns += (int64_t)random_below(&random, (seed % 4) * PERIOD_NS);
			bench.times.queue_ns += (int64_t)random_below(&random, (seed % 3) * PERIOD_NS);
			bench.times.timeslices += random_below(&random, 5);
			add(&bench, (enum sample_state)random_below(&random, SAMPLE_STOPPED + 1),
			    (uint32_t)random_below(&random, PLACES), unchanged_ns, now_ns);
			if (random_below(&random, 8) == 0)
				time_account_flush(&bench.account, &bench.config, START_NS + now_ns, &bench);
		}
		finish(&bench, now_ns + PERIOD_NS);
	}
}

/* The thread runs for 30% of the time, but the ticks catch it in only 10%. */
static void late_ticks_are_held_to_the_run_time(UNUSED void **state)
{
	struct bench bench = new_bench();

	for (int64_t i = 0; i < 1000; i++) {
		bench.times.run_ns += 3 * NS_PER_MS;
		bench.times.timeslices++;
		add(&bench, i % 10 == 5 ? SAMPLE_RUNNING : SAMPLE_BLOCKED,
		    i % 10 == 5 ? WORK : (i % 2 ? NAP : REST), MAX(i - 1, 0) * PERIOD_NS, i * PERIOD_NS);
		if (i % 25 == 24)
			time_account_flush(&bench.account, &bench.config, 0, &bench);
	}
	finish(&bench, 1000 * PERIOD_NS);
	assert_near(bench.ns[WORK][INTERVAL_RUNNING], 3000, 30);
	assert_near(bench.ns[NAP][INTERVAL_ASLEEP], 7000 * 4 / 9, 50);
}

static void a_woken_thread_queues_at_the_end_of_its_sleep(UNUSED void **state)
{
	struct bench bench = new_bench();

	add(&bench, SAMPLE_BLOCKED, NAP, 0, 0);
	bench.times = (struct task_times){ .queue_ns = 80 * NS_PER_MS, .timeslices = 1 };
	add(&bench, SAMPLE_BLOCKED, REST, 190 * NS_PER_MS, 200 * NS_PER_MS);
	finish(&bench, 200 * NS_PER_MS);
	assert_near(bench.ns[NAP][INTERVAL_ASLEEP], 120, 6);
	assert_near(bench.ns[NAP][INTERVAL_CPU_WAIT], 80, 6);
}

static void a_wait_is_as_long_as_the_thread_stayed_in_it(UNUSED void **state)
{
	struct bench bench = new_bench();

	for (int64_t i = 0; i < 100; i++) {
		bench.times.timeslices += 10;
		add(&bench, SAMPLE_BLOCKED, NAP, MAX(i - 1, 0) * PERIOD_NS, i * PERIOD_NS);
	}
	time_account_flush(&bench.account, &bench.config, 0, &bench);
	assert_true(bench.longest_wait_ns < PERIOD_NS);
	time_account_flush(&bench.account, &bench.config, START_NS + 1200 * NS_PER_MS, &bench);
	finish(&bench, 1490 * NS_PER_MS);
	assert_near(bench.longest_wait_ns, 500, 10);
}

static void running_that_no_tick_could_see_is_lost(UNUSED void **state)
{
	struct bench bench = new_bench();

	add(&bench, SAMPLE_BLOCKED, NAP, 0, 0);
	bench.config.blind_from_ns = START_NS + PERIOD_NS;
	bench.config.blind_to_ns = START_NS + 2 * NS_PER_S;
	bench.times = (struct task_times){ .run_ns = 700 * NS_PER_MS, .timeslices = 3 };
	add(&bench, SAMPLE_BLOCKED, REST, 0, 2 * NS_PER_S);
	finish(&bench, 2 * NS_PER_S);
	assert_near(bench.ns[ATTRIBUTION_LOST][INTERVAL_RUNNING], 700, 1);
	assert_near(bench.ns[ATTRIBUTION_LOST][INTERVAL_ASLEEP], 1290, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_samples_add_up_to_the_time_watched),
		cmocka_unit_test(late_ticks_are_held_to_the_run_time),
		cmocka_unit_test(a_woken_thread_queues_at_the_end_of_its_sleep),
		cmocka_unit_test(a_wait_is_as_long_as_the_thread_stayed_in_it),
		cmocka_unit_test(running_that_no_tick_could_see_is_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
