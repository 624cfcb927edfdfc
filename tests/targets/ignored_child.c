/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * ignored_child SECONDS: one thread computes while its children exit, and another waits in sigtimedwait.
 * The kernel drops their ignored SIGCHLD, unless the parent is traced just then.  Prints the EINTRs.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "target.h"

static atomic_int interrupted;

FRAME void *waiter(void *unused)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR2);
	for (;;)
		interrupted += sigtimedwait(&set, NULL, &(struct timespec){ 1 }) < 0 && errno == EINTR;
	return unused;
}

FRAME void *rival(void *unused)
{
	for (;;)
		continue;
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	require(argc == 2 && pthread_create(&thread, NULL, waiter, NULL) == 0 &&
			pthread_create(&thread, NULL, rival, NULL) == 0,
		"set-up");
	run_until_line();
	for (double end = now_ms() + 1e3 * strtod(argv[1], NULL); now_ms() < end; wait(NULL)) {
		if (fork() == 0)
			_exit(usleep(1000));
		spin_ms(4);
	}
	printf("%d\n", interrupted);
	return 0;
}
