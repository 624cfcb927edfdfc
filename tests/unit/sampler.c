/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The events that the sampler reports for a child that only sleeps. */
#include "sampler/sampler.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/unit.h"
#include "process/access.h"
#include "process/stuck.h"

enum { TEST_TIMEOUT_S = 30 };

static pid_t sleeper;

static void *found(void *owner UNUSED, pid_t id UNUSED)
{
	return &sleeper;
}

static void copy_nothing(void *thread UNUSED, struct snapshot *snapshot UNUSED)
{
}

static void *probe_no_wait(void *thread UNUSED, const struct snapshot *snapshot UNUSED)
{
	return NULL;
}

static void *probe_no_tick(void *context UNUSED)
{
	return NULL;
}

struct outcome {
	int64_t start_ns, earliest_names_ns;
	enum sample_stack last_stack;
};

static struct outcome sample_sleeper(void)
{
	struct sampler_options options = { .mode = CAPTURE_PASSIVE,
					   .rate_hz = 100,
					   .duration_ns = 50 * NS_PER_MS,
					   .hooks = { found, found, NULL, copy_nothing, probe_no_wait,
						      probe_no_tick } };
	struct outcome outcome = { .earliest_names_ns = INT64_MAX, .last_stack = STACK_NONE };
	pid_list pids = { &sleeper, 1 };
	struct error error;
	struct sampler *sampler = sampler_create(&options, &error);
	uint64_t ended;

	assert_non_null(sampler);
	outcome.start_ns = sampler_start(sampler, &(struct sampler_targets){ &pids }, &error);
	assert_int_equal(read(sampler_end_fd(sampler), &ended, sizeof(ended)), sizeof(ended));
	sampler_stop(sampler);
	for (struct event *event = event_queue_take(sampler_events(sampler)); event;
	     event = event_destroy(sampler_events(sampler), event)) {
		if (event->kind == EVENT_NAMES)
			outcome.earliest_names_ns = MIN(outcome.earliest_names_ns, event->time_ns);
		if (event->kind == EVENT_SAMPLE)
			outcome.last_stack = event->sample.stack;
	}
	sampler_destroy(sampler);
	return outcome;
}

/* A process's age decides how soon its command line is read again. */
static void a_root_process_is_found_when_the_run_starts(void **state UNUSED)
{
	struct outcome outcome = sample_sleeper();

	assert_in_range(outcome.earliest_names_ns, outcome.start_ns, clock_now_ns());
}

/* That read may be of one page of a dead mount, or its thread may just be waiting for CPU. */
static void a_timeout_in_another_part_of_wprof_loses_no_stack(void **state UNUSED)
{
	pid_t pid;

	if (!access_check(sleeper, &pid, NULL))
		skip();
	stuck_begin(sleeper, STUCK_MEMORY);
	assert_int_equal(sample_sleeper().last_stack, STACK_TAKEN);
}

static void a_quiet_queue_holds_ticks_back_until_another_event_comes(void **state UNUSED)
{
	struct event_queue queue = { .wake_fd = eventfd(0, EFD_NONBLOCK) };
	const int64_t end_ns = 5 * NS_PER_S + 3 * NS_PER_MS;
	int64_t last_tick_ns = 0;
	size_t ticks = 0;
	eventfd_t wakes;

	for (int64_t time_ns = NS_PER_MS; time_ns <= end_ns; time_ns += NS_PER_MS)
		event_queue_push(&queue, &(struct event){ .kind = EVENT_TICK, .time_ns = time_ns });
	assert_true(atomic_load(&queue.newest)->tick.quiet);
	assert_int_equal(eventfd_read(queue.wake_fd, &wakes), -1);
	event_queue_push(&queue, &(struct event){ .kind = EVENT_NOTICE });
	assert_int_equal(eventfd_read(queue.wake_fd, &wakes), 0);
	for (struct event *event = event_queue_take(&queue); event; event = event_destroy(&queue, event)) {
		assert_int_equal(event->kind, event->next ? EVENT_TICK : EVENT_NOTICE);
		last_tick_ns = event->next ? event->time_ns : last_tick_ns;
		ticks += event->next != NULL;
	}
	assert_int_equal(last_tick_ns, end_ns);
	assert_in_range(ticks, 1000, 1200);
	close(queue.wake_fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_root_process_is_found_when_the_run_starts),
		cmocka_unit_test(a_timeout_in_another_part_of_wprof_loses_no_stack),
		cmocka_unit_test(a_quiet_queue_holds_ticks_back_until_another_event_comes),
	};
	struct task_stat stat;
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	sleeper = fork();
	if (sleeper < 0)
		return 99;
	alarm(TEST_TIMEOUT_S);
	while (sleeper == 0)
		pause();
	while (task_read_stat(sleeper, 0, &stat) && stat.state != 'S')
		usleep(1000);

	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	kill(sleeper, SIGKILL);
	waitpid(sleeper, NULL, 0);
	return failed;
}
