/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * unattachable [zombie|traced|leaderless|undumpable]: a process that is hard to attach to in that way.
 * It prints the id to try, and then waits for its standard input to close.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_t main_thread;

static void announce_and_wait(pid_t id)
{
	printf("%d\n", id);
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	exit(0);
}

static void *outlive_main_thread(void *unused)
{
	pthread_join(main_thread, NULL);
	announce_and_wait((pid_t)syscall(SYS_gettid));
	return unused;
}

static pid_t make_zombie(void)
{
	siginfo_t info;
	pid_t child = fork();

	if (child == 0)
		_exit(0);
	return waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT) == 0 ? child : 0;
}

static pid_t make_busy_tracee(void)
{
	pid_t child = fork();

	if (child == 0) {
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		for (;;)
			continue;
	}
	return ptrace(PTRACE_SEIZE, child, NULL, PTRACE_O_EXITKILL) == 0 ? child : 0;
}

int main(int argc, char **argv)
{
	const char *way = argc > 1 ? argv[1] : "";
	pthread_t thread;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (strcmp(way, "zombie") == 0)
		announce_and_wait(make_zombie());
	if (strcmp(way, "traced") == 0)
		announce_and_wait(make_busy_tracee());
	if (strcmp(way, "leaderless") == 0) {
		main_thread = pthread_self();
		pthread_create(&thread, NULL, outlive_main_thread, NULL);
		pthread_exit(NULL);
	}
	if (strcmp(way, "undumpable") == 0)
		prctl(PR_SET_DUMPABLE, 0);
	announce_and_wait(getpid());
}
