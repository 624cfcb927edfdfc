/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A real child is stopped at each awkward moment of a system call, and then reports how the call ended. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/unit.h"
#include "process/task.h"
#include "sampler/syscall_restart.h"

enum { PATIENCE_S = 60 };

static int sockets[2]; /* the child's end, and the test's */
static pid_t child;

static void do_nothing(int number UNUSED)
{
}

/* SIGWINCH is blocked until the handler returns, and then stops a traced child. */
static void raise_another(int number UNUSED)
{
	raise(SIGWINCH);
}

static void handle(void (*handler)(int), int flags)
{
	static char spare[1 << 16];
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	sigaddset(&action.sa_mask, SIGWINCH);
	sigaltstack(&(stack_t){ .ss_sp = spare, .ss_size = sizeof(spare) }, NULL);
	sigaction(SIGUSR1, &action, NULL);
}

/* The rest of the child's functions return 0 if their call ended as asked, and else its errno. */

static int wait_for_input(const sigset_t *mask)
{
	struct epoll_event event = { EPOLLIN };
	int epoll = epoll_create1(0);

	epoll_ctl(epoll, EPOLL_CTL_ADD, sockets[0], &event);
	return epoll_pwait(epoll, &event, 1, -1, mask) == 1 ? 0 : errno;
}

static int wait_unmasking(void)
{
	sigset_t blocked, usual;

	handle(do_nothing, 0);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	sigprocmask(SIG_BLOCK, &blocked, &usual);
	return wait_for_input(&usual);
}

static int wait_with_handler(void)
{
	handle(raise_another, 0);
	return wait_for_input(NULL);
}

static int wait_with_alternate_stack(void)
{
	handle(raise_another, SA_ONSTACK);
	return wait_for_input(NULL);
}

static int receive_with_timeout(void)
{
	char byte;

	setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ PATIENCE_S },
		   sizeof(struct timeval));
	return recv(sockets[0], &byte, 1, 0) == 1 ? 0 : errno;
}

static int sleep_under_filter(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_restart_syscall, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};

	handle(do_nothing, 0);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ COUNT_OF(rules), rules }))
		return errno;
	return nanosleep(&(struct timespec){ PATIENCE_S }, NULL) ? errno : 0;
}

static void await_sleep(void)
{
	struct task_stat stat;

	while (task_read_stat(child, 0, &stat) && stat.state != 'S' && stat.state != 'Z')
		usleep(1000);
}

static void start(int (*body)(void))
{
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
	alarm(PATIENCE_S);
	child = fork();
	if (!child) {
		for (int number = 1; number < SIGRTMIN; number++)
			signal(number, SIG_DFL);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		_exit(body());
	}
	await_sleep();
}

static struct tracer_event await_stop(void)
{
	struct tracer_event event;

	while (tracer_poll(child, &event) == TRACER_NOT_YET)
		usleep(1000);
	return event;
}

static struct tracer_event interrupt(void)
{
	assert_int_equal(tracer_interrupt(child), TRACER_STARTED);
	return await_stop();
}

static bool repair(const struct tracer_event *event)
{
	struct syscall_restart restart;

	assert_true(syscall_restart_repair(event, &restart));
	assert_false(restart.verdict.cut_short);
	return restart.restarted;
}

/* Once the child sleeps again or has ended, sends it input.  Returns its exit status. */
static int finish(void)
{
	int status;

	await_sleep();
	assert_int_equal(write(sockets[1], "", 1), 1);
	assert_int_equal(waitpid(child, &status, 0), child);
	close(sockets[0]);
	close(sockets[1]);
	assert_true(WIFEXITED(status));
	return WEXITSTATUS(status);
}

static void an_interrupted_wait_goes_on(void **state UNUSED)
{
	int (*const bodies[])(void) = { wait_unmasking, wait_with_handler, receive_with_timeout };

	for (size_t i = 0; i < COUNT_OF(bodies); i++) {
		start(bodies[i]);

		struct tracer_event event = interrupt();

		assert_true(repair(&event));
		tracer_release(&event);
		assert_int_equal(finish(), 0);
	}
}

static void a_signal_during_the_stop_ends_the_wait(void **state UNUSED)
{
	for (int late = 0; late <= 1; late++) {
		start(late ? wait_unmasking : wait_with_handler);

		struct tracer_event event = interrupt();

		if (!late)
			kill(child, SIGUSR1);
		repair(&event);
		if (late)
			kill(child, SIGUSR1);
		tracer_release(&event);
		assert_int_equal(finish(), EINTR);
	}
}

static void a_wait_that_a_handler_has_ended_stays_ended(void **state UNUSED)
{
	for (int alternate = 0; alternate <= 1; alternate++) {
		start(alternate ? wait_with_alternate_stack : wait_with_handler);
		assert_int_equal(ptrace(PTRACE_SEIZE, child, 0, 0), 0);
		kill(child, SIGUSR1);
		assert_int_equal(await_stop().signal, SIGUSR1);
		ptrace(PTRACE_CONT, child, 0, (long)SIGUSR1);

		struct tracer_event event = await_stop();

		assert_int_equal(event.signal, SIGWINCH);
		assert_false(repair(&event));
		tracer_release(&event);
		assert_int_equal(finish(), EINTR);
	}
}

static void a_filtered_sleep_goes_on_without_restart_syscall(void **state UNUSED)
{
	start(sleep_under_filter);
	if (!syscall_restart_has_own_filter(child)) {
		kill(child, SIGUSR1);
		finish();
		skip();
	}

	struct tracer_event event = interrupt();

	assert_true(repair(&event));
	tracer_release(&event);
	await_sleep();
	kill(child, SIGUSR1);
	assert_int_equal(finish(), EINTR);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_interrupted_wait_goes_on),
		cmocka_unit_test(a_signal_during_the_stop_ends_the_wait),
		cmocka_unit_test(a_wait_that_a_handler_has_ended_stays_ended),
		cmocka_unit_test(a_filtered_sleep_goes_on_without_restart_syscall),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
