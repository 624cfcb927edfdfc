/* SPDX-License-Identifier: GPL-3.0-or-later */
/* sampler/exec_reaper.h: the test's main thread is the watchdog, and another is the worker. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/compat.h"
#include "base/macros.h"
#include "process/proc.h"
#include "sampler/exec_reaper.h"
#include "sampler/tracer.h"

enum { TIMEOUT_S = 60, POLL_US = 1000 };

static int to_target[2], from_target[2], done_fd;
static pid_t target, sibling;
static struct guard guard;
static struct exec_reaper reaper;
static bool armed_at_first, armed_at_second;
static enum tracer_start first, second;

static void *announce_and_sleep(void *unused)
{
	pid_t tid = gettid();

	if (write(from_target[1], &tid, sizeof(tid)) != sizeof(tid))
		_exit(1);
	pause();
	return unused;
}

static void exec_when_told(void)
{
	pthread_t thread;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pthread_create(&thread, NULL, announce_and_sleep, NULL);
	if (read(to_target[0], &(char){ 0 }, 1) == 1)
		execlp("sleep", "sleep", "60", (char *)NULL);
	_exit(1);
}

static bool is_zombie(pid_t tid)
{
	char text[512];

	return proc_read(target, tid, "stat", text, sizeof(text)) > 0 && strstr(text, ") Z ");
}

static void *seize_during_exec(void *unused)
{
	guard_adopt(&guard);
	exec_reaper_arm(&reaper, target);
	armed_at_first = reaper.armed;
	first = tracer_interrupt(sibling);
	if (first == TRACER_STARTED && write(to_target[1], "", 1) == 1) {
		while (!is_zombie(sibling))
			usleep(POLL_US);
		exec_reaper_arm(&reaper, target);
		armed_at_second = reaper.armed;
		second = tracer_interrupt(target);
	}
	eventfd_write(done_fd, 1);
	return unused;
}

static void an_exec_that_waits_for_a_traced_thread_goes_on(void **state UNUSED)
{
	pthread_t worker;
	eventfd_t count;

	alarm(TIMEOUT_S);
	assert_false(pipe(to_target) || pipe(from_target));
	target = fork();
	if (!target)
		exec_when_told();
	assert_int_equal(read(from_target[0], &sibling, sizeof(sibling)), sizeof(sibling));
	exec_reaper_init(&reaper);
	done_fd = eventfd(0, 0);
	assert_int_equal(pthread_create(&worker, NULL, seize_during_exec, NULL), 0);

	struct pollfd fds[] = { { done_fd, POLLIN }, { reaper.timer_fd, POLLIN } };

	while (poll(fds, COUNT_OF(fds), -1) > 0 && !fds[0].revents)
		if (eventfd_read(reaper.timer_fd, &count) == 0)
			exec_reaper_run(&reaper, &guard);
	pthread_join(worker, NULL);
	kill(target, SIGKILL);
	assert_int_equal(waitpid(target, NULL, 0), target);
	if (first == TRACER_REFUSED)
		skip();
	assert_false(armed_at_first);
	assert_true(armed_at_second);
	assert_int_equal(second, TRACER_STARTED);
	exec_reaper_deinit(&reaper);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		an_exec_that_waits_for_a_traced_thread_goes_on) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
