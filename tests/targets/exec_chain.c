/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * exec_chain ROUNDS MS NEXT: a thread other than the leader works for MS and execs NEXT with one
 * round less, while its siblings spin.  -DWORK=name tells the builds apart.  The last round exits 9.
 */
#include <pthread.h>

#include "target.h"

#ifndef WORK
#define WORK work
#endif

static char **arguments;

FRAME void WORK(double ms)
{
	spin_ms(ms / 2);
	usleep((useconds_t)(ms * 500));
}

FRAME void *sibling(void *unused)
{
	while (!finishing)
		continue;
	return unused;
}

FRAME void *call_exec(void *unused)
{
	long rounds = strtol(arguments[1], NULL, 10);
	char fewer[24];

	WORK(strtod(arguments[2], NULL));
	if (rounds <= 1)
		exit(9);
	snprintf(fewer, sizeof(fewer), "%ld", rounds - 1);
	execl(arguments[3], arguments[3], fewer, arguments[2], arguments[0], (char *)NULL);
	require(false, arguments[3]);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	arguments = argv;
	require(argc == 4, "usage");
	pthread_create(&thread, NULL, sibling, NULL);
	pthread_create(&thread, NULL, call_exec, NULL);
	sibling(NULL);
	return 1;
}
