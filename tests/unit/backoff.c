/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What keeps wprof's reads within bounds: timeouts, token buckets, guards and the stuck reads. */
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/timeout.h"
#include "base/token_bucket.h"
#include "lib/unit.h"
#include "process/guard.h"
#include "process/stuck.h"

enum { TEST_TIMEOUT_S = 30, HOUR_S = 3600, PID = 7 };

/* Added to what the code under test reads, as if the clock had been stepped just after the reading. */
static _Atomic time_t clock_error_s[CLOCK_MONOTONIC + 1];

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	int result = (int)syscall(SYS_clock_gettime, clock_id, tp);

	if (clock_id == CLOCK_REALTIME || clock_id == CLOCK_MONOTONIC)
		tp->tv_sec += clock_error_s[clock_id];
	return result;
}

static atomic_int discarded;

static void run_briefly(void *job UNUSED)
{
	poll(NULL, 0, 20);
}

/* The job is an eventfd. */
static void run_until_posted(void *job)
{
	eventfd_read(*(int *)job, &(eventfd_t){ 0 });
}

static void discard(void *job UNUSED)
{
	discarded++;
}

static void a_step_of_the_wall_clock_changes_no_timeout(void **state UNUSED)
{
	int job = eventfd(0, 0);

	clock_error_s[CLOCK_REALTIME] = -HOUR_S;
	assert_true(timeout_run(run_briefly, discard, &job, 10 * NS_PER_S));
	clock_error_s[CLOCK_REALTIME] = HOUR_S;
	assert_false(timeout_run(run_until_posted, discard, &job, NS_PER_MS));
	assert_int_equal(discarded, 0);
	eventfd_write(job, 1);
	while (!atomic_exchange(&discarded, 0))
		sched_yield();
}

static void note_thread(void *job)
{
	*(pid_t *)job = gettid();
}

static void a_kept_thread_serves_until_a_job_times_out(void **state UNUSED)
{
	struct timeout_thread *kept = NULL;
	int blocked = eventfd(0, 0);
	pid_t first, second, third;

	assert_true(timeout_run_on(&kept, note_thread, discard, &first, 10 * NS_PER_S));
	assert_true(timeout_run_on(&kept, note_thread, discard, &second, 10 * NS_PER_S));
	assert_int_not_equal(first, gettid());
	assert_int_equal(second, first);
	assert_false(timeout_run_on(&kept, run_until_posted, discard, &blocked, NS_PER_MS));
	assert_true(timeout_run_on(&kept, note_thread, discard, &third, 10 * NS_PER_S));
	assert_int_not_equal(third, first);
	eventfd_write(blocked, 1);
	while (!atomic_exchange(&discarded, 0))
		sched_yield();
	timeout_thread_destroy(kept);
}

static int detached_fd;

static bool note_detach(void)
{
	return eventfd_write(detached_fd, 1) == 0;
}

/* Abandons the guarded thread, as the watchdog would, and blocks until that thread has detached. */
static ssize_t read_until_detached(void *guard)
{
	guard_abandon(guard, guard_current_call(guard));
	return eventfd_read(detached_fd, &(eventfd_t){ 0 });
}

static void *trace_and_read(void *guard)
{
	guard_adopt(guard);
	guard_set_tracing(true);
	guard_call(PID, read_until_detached, guard);
	return guard;
}

static void a_step_of_the_wall_clock_delays_no_detach(void **state UNUSED)
{
	struct guard guard = { .detach_all = note_detach };
	pthread_t thread;
	void *result;

	detached_fd = eventfd(0, 0);
	clock_error_s[CLOCK_REALTIME] = HOUR_S;
	assert_int_equal(pthread_create(&thread, NULL, trace_and_read, &guard), 0);
	pthread_join(thread, &result);
	assert_null(result); /* the thread exited inside guard_call */
	guard_deinit(&guard);
}

static void a_process_is_avoided_until_its_read_returns(void **state UNUSED)
{
	int job = eventfd(0, 0);

	assert_false(stuck_run(PID, STUCK_MEMORY, run_until_posted, discard, &job));
	clock_error_s[CLOCK_MONOTONIC] += HOUR_S;
	assert_true(stuck_lately(PID, STUCK_MEMORY));
	assert_false(stuck_lately(PID, STUCK_OPEN_FILES) || stuck_lately(PID + 1, STUCK_MEMORY));
	assert_false(stuck_run(PID, STUCK_MEMORY, NULL, discard, &job));
	assert_int_equal(discarded, 1);

	eventfd_write(job, 1);
	for (; stuck_lately(PID, STUCK_MEMORY); sched_yield())
		clock_error_s[CLOCK_MONOTONIC]++;
	assert_int_equal(discarded, 2);
	assert_true(stuck_run(PID, STUCK_MEMORY, run_briefly, discard, &job));
}

static void a_process_is_avoided_briefly_after_its_read_returns(void **state UNUSED)
{
	struct stuck_read *read = stuck_begin(PID, STUCK_OPEN_FILES);

	clock_error_s[CLOCK_MONOTONIC] += HOUR_S;
	stuck_end(read);
	assert_true(stuck_lately(PID, STUCK_OPEN_FILES));
	clock_error_s[CLOCK_MONOTONIC] += 3;
	assert_false(stuck_lately(PID, STUCK_OPEN_FILES));
}

static void a_reused_pid_is_not_stuck(void **state UNUSED)
{
	struct stuck_read *old = stuck_begin(PID, STUCK_MEMORY);

	stuck_forget(PID);
	assert_false(stuck_lately(PID, STUCK_MEMORY));
	stuck_begin(PID, STUCK_MEMORY);
	stuck_end(old);
	clock_error_s[CLOCK_MONOTONIC] += 3;
	assert_true(stuck_lately(PID, STUCK_MEMORY));
}

static void a_bucket_limits_bursts_and_pauses(void **state UNUSED)
{
	struct token_bucket budget = { .rate = 0.25, .capacity_ns = 100 };
	struct token_bucket pauses = { .rate = 0.25, .min_pause_ns = 8, .max_pause_ns = 80 };

	assert_int_equal(token_bucket_left(&budget, 1), 100);
	token_bucket_spend(&budget, 150);
	assert_int_equal(token_bucket_left(&budget, 41), -40);
	assert_int_equal(token_bucket_left(&budget, 9000), 100);
	assert_int_equal(token_bucket_charge(&pauses, 100, 1), 108);
	assert_int_equal(token_bucket_charge(&pauses, 200, 1000), 280);
	assert_int_equal(token_bucket_charge(&pauses, 280, 10), 320);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_step_of_the_wall_clock_changes_no_timeout),
		cmocka_unit_test(a_kept_thread_serves_until_a_job_times_out),
		cmocka_unit_test(a_step_of_the_wall_clock_delays_no_detach),
		cmocka_unit_test(a_process_is_avoided_until_its_read_returns),
		cmocka_unit_test(a_process_is_avoided_briefly_after_its_read_returns),
		cmocka_unit_test(a_reused_pid_is_not_stuck),
		cmocka_unit_test(a_bucket_limits_bursts_and_pauses),
	};

	alarm(TEST_TIMEOUT_S);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
