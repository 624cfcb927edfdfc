/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * slow_exec SCRIPT INTERPRETER: while the leader spins, another thread is stuck in the middle of an exec
 * of SCRIPT, on a lease of its interpreter.  A line of input releases the lease, and so the exec.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>

#include "target.h"

static void hold_lease(const char *path, int taken_fd)
{
	int fd = open(path, O_RDONLY), signal;
	sigset_t breaking;

	sigemptyset(&breaking);
	sigaddset(&breaking, SIGIO);
	sigprocmask(SIG_BLOCK, &breaking, NULL);
	if (fcntl(fd, F_SETLEASE, F_WRLCK)) {
		say("no lease");
		return;
	}
	require(write(taken_fd, "", 1) == 1, "write");
	sigwait(&breaking, &signal);
	run_until_line();
}

FRAME void *call_exec(void *script)
{
	execl(script, script, (char *)NULL);
	require(false, script);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int taken[2];
	char byte;

	require(argc == 3 && pipe(taken) == 0, "usage");
	if (fork() == 0) {
		hold_lease(argv[2], taken[1]);
		return 0;
	}
	close(taken[1]);
	if (read(taken[0], &byte, 1) != 1)
		return 2;
	pthread_create(&thread, NULL, call_exec, argv[1]);
	for (;;)
		continue;
}
