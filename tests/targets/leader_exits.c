/* SPDX-License-Identifier: GPL-3.0-or-later */
/* leader_exits: the main thread spins until the first line of input, and another lives until the second. */
#include <pthread.h>

#include "target.h"

static pthread_t leader;

FRAME void *survivor(void *unused)
{
	run_until_line();
	pthread_join(leader, NULL);
	say("alone");
	await_line();
	exit(0);
	return unused;
}

int main(void)
{
	pthread_t thread;

	leader = pthread_self();
	pthread_create(&thread, NULL, survivor, NULL);
	while (!finishing)
		continue;
	pthread_exit(NULL);
}
