/* SPDX-License-Identifier: GPL-3.0-or-later */
/* brief threads|processes SECONDS: batches of 16 that work, sleep and work again, for milliseconds each. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "target.h"

enum { BATCH = 16 };

FRAME void work(long rounds)
{
	for (volatile long i = 0; i < rounds; i++)
		continue;
}

FRAME void *job(void *unused)
{
	work(500000);
	usleep(5000);
	work(1500000);
	return unused;
}

static void run_threads(void)
{
	pthread_t threads[BATCH];

	for (int i = 0; i < BATCH; i++)
		require(pthread_create(&threads[i], NULL, job, NULL) == 0, "pthread_create");
	for (int i = 0; i < BATCH; i++)
		pthread_join(threads[i], NULL);
}

static void run_processes(void)
{
	for (int i = 0; i < BATCH; i++)
		if (fork() == 0)
			_exit(job(NULL) != NULL);
	while (wait(NULL) > 0)
		continue;
}

int main(int argc, char **argv)
{
	require(argc == 3, "usage");
	for (double end = now_ms() + 1e3 * strtod(argv[2], NULL); now_ms() < end;)
		(strcmp(argv[1], "threads") == 0 ? run_threads : run_processes)();
	return 0;
}
