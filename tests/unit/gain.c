/* SPDX-License-Identifier: GPL-3.0-or-later */
/* --gain on made-up traces, whose true gains can be worked out. */
#include "analysis/gain/gain.h"

#include <string.h>

#include "base/clock.h"
#include "lib/fake_profile.h"

enum { ROUNDS = 2000 };

static struct profile *profile;
static struct query *query;
static struct breakdown breakdown;
static struct wording wording;
static struct gains gains;

static void add_event(int64_t us, enum wake_event_kind kind, thread_id thread, thread_id waker,
		      activity_id activity)
{
	/* Each thread has a CPU of its own. */
	profile_add_wake_event(profile, &(struct wake_event){ us * NS_PER_US, kind, thread, waker, activity,
							      kind == WAKE_EVENT_WOKEN ? 0 : thread });
}

static int set_up(void **state UNUSED)
{
	profile = profile_create();
	profile->summary.rate_hz = 100;
	add_event(0, WAKE_EVENT_TRACE_BEGINS, 0, 0, 0);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	gains_deinit(&gains);
	wording_deinit(&wording);
	breakdown_deinit(&breakdown);
	query_destroy(query);
	profile_destroy(profile);
	return 0;
}

/* A thread that is on its CPU runs a function or sleeps in it.  Returns when that ends. */
static int64_t spend(thread_id thread, const char *frames, const char *reason, int64_t start_us, int64_t us)
{
	activity_id activity = fake_activity(profile, frames, reason);

	if (reason)
		add_event(start_us, WAKE_EVENT_BLOCKED, thread, 0, 0);
	for (int64_t at = 500; at < (reason ? 1000 : us); at += 1000)
		add_event(start_us + at, WAKE_EVENT_SAMPLE, thread, 0, activity);
	if (reason)
		add_event(start_us + us, WAKE_EVENT_SWITCH_IN, thread, 0, 0);
	return fake_time(profile, thread, activity, start_us, us);
}

static void wake(thread_id waker, thread_id sleeper, int64_t us)
{
	add_event(us, WAKE_EVENT_WOKEN, sleeper, waker, 0);
	add_event(us, WAKE_EVENT_SWITCH_IN, sleeper, 0, 0);
}

static void block(thread_id thread, int64_t us)
{
	add_event(us, WAKE_EVENT_BLOCKED, thread, 0, 0);
}

static void analyse(int64_t end_us)
{
	add_event(end_us, WAKE_EVENT_TRACE_ENDS, 0, 0, 0);
	profile->summary.duration_us = end_us;
	query = query_create(profile, &(struct query_options){ .gain_percent = 50 });
	breakdown_init(&breakdown, query);
	wording_init(&wording, query);
	gains_init(&gains, &breakdown, &wording);
}

/* The samples' error may widen the range by a few points. */
static void assert_gain(size_t rank, const char *function, int low, int high)
{
	assert_in_range(gains.list.count, rank + 1, SIZE_MAX);

	const struct gain *gain = &gains.list.items[rank];

	assert_string_equal(query_text(query, gain->function), function);
	assert_in_range(gain->low_percent, MAX(low - 2, 0), low);
	assert_in_range(gain->high_percent, high, high + 2);
}

/* Of each 10 ms, build takes 6, read_disk 3 and parse 1. */
static void costs_in_a_row_count_by_their_shares(void **state UNUSED)
{
	thread_id client = fake_thread(profile, "client", 1), server = fake_thread(profile, "server", 2);
	int64_t us = 0;

	for (int i = 0; i < ROUNDS; i++) {
		wake(client, server, us = spend(client, "call;build", NULL, us, 6000));
		block(client, us);
		us = spend(server, "serve;parse", NULL, us, 1000);
		wake(server, client, us = spend(server, "serve;read_disk", "clock_nanosleep", us, 3000));
		block(server, us);
	}
	analyse(us);
	assert_non_null(strstr(gains.progress, "client"));
	assert_gain(0, "build", 42, 43);
	assert_gain(1, "read_disk", 17, 18);
	assert_gain(2, "parse", 5, 5);
}

/* Halving the 4 ms of one worker leaves the 3 ms of the other, which is a gain of a third. */
static void the_next_bottleneck_sets_the_low_end(void **state UNUSED)
{
	thread_id slow = fake_thread(profile, "slow", 1), quick = fake_thread(profile, "quick", 2);
	int64_t us = 0;

	for (int i = 0; i < ROUNDS; i++) {
		block(quick, spend(quick, "work;scan", NULL, us, 3000));
		wake(slow, quick, us = spend(slow, "work;fetch", NULL, us, 4000));
	}
	analyse(us);
	assert_gain(0, "fetch", 33, 100);
	assert_gain(1, "scan", 0, 0);
}

/* Two threads hold a lock in turn for 2 ms, and each then works for 1 ms without it. */
static void one_thread_has_costs_on_and_off_the_path(void **state UNUSED)
{
	thread_id workers[] = { fake_thread(profile, "worker", 1), fake_thread(profile, "worker", 2) };
	int64_t us = 0;

	for (int i = 0; i < 2 * ROUNDS; i++) {
		thread_id holder = workers[i % 2];

		wake(holder, workers[!(i % 2)], us = spend(holder, "work;update", NULL, us, 2000));
		block(holder, spend(holder, "work;prepare", NULL, us, 1000));
	}
	analyse(us + 1000);
	assert_string_equal(gains.progress, "2 worker threads");
	assert_gain(0, "update", 99, 98);
	assert_gain(1, "prepare", 0, 0);
}

static void one_stray_wait_does_not_divert_the_path(void **state UNUSED)
{
	thread_id worker = fake_thread(profile, "worker", 1), timer = fake_thread(profile, "timer", 2);
	int64_t us = 0;

	for (int i = 0; i < ROUNDS; i++) {
		us = spend(worker, "work;compute", NULL, us, 3000);
		us = spend(worker, "work;write_disk", "clock_nanosleep", us, 2000);
		if (i == ROUNDS - 10) {
			block(worker, us);
			us += 10;
			wake(timer, worker, spend(timer, "tick;pause", "clock_nanosleep", 0, us));
			block(timer, us);
		}
	}
	analyse(us);
	assert_in_range(gains.list.items[0].high_percent, 40, 45);
	assert_string_equal(query_text(query, gains.list.items[0].function), "compute");
}

static void a_helper_goes_by_its_caller(void **state UNUSED)
{
	thread_id worker = fake_thread(profile, "worker", 1);
	int64_t us = 0;

	for (int i = 0; i < ROUNDS; i++) {
		us = spend(worker, "work;encode;churn", NULL, us, 3000);
		us = spend(worker, "work;decode;churn", NULL, us, 1000);
		us = spend(worker, "work;save;flush", "fsync", us, 2000);
	}
	analyse(us);
	assert_int_equal(gains.list.count, 3);
	assert_string_equal(query_text(query, gains.list.items[0].function), "encode");
	assert_string_equal(query_text(query, gains.list.items[1].function), "flush");
}

static void goroutines_get_no_figure(void **state UNUSED)
{
	analyse(spend(fake_thread(profile, "app", 1), "runtime.goexit;main.work", NULL, 0, US_PER_S));
	assert_non_null(strstr(gains.refusal, "inside their runtime"));
	assert_int_equal(gains.list.count, 0);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(costs_in_a_row_count_by_their_shares),
		TEST(the_next_bottleneck_sets_the_low_end),
		TEST(one_thread_has_costs_on_and_off_the_path),
		TEST(one_stray_wait_does_not_divert_the_path),
		TEST(a_helper_goes_by_its_caller),
		TEST(goroutines_get_no_figure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
