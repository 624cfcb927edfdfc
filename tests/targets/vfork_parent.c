/* SPDX-License-Identifier: GPL-3.0-or-later */
/* vfork_parent: spins until the first line of input, then is in state D until its child reads the second. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "target.h"

static char child_stack[1 << 16] __attribute__((aligned(16)));

FRAME int child(void *unused)
{
	char byte;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return write(STDOUT_FILENO, "held\n", 5) != 5 || read(STDIN_FILENO, &byte, 1) != 1 || unused;
}

FRAME void *listener(void *unused)
{
	run_until_line();
	return unused;
}

FRAME int block_in_vfork(void)
{
	return clone(child, child_stack + sizeof(child_stack), CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, listener, NULL);
	while (!finishing)
		continue;
	return block_in_vfork() < 0;
}
