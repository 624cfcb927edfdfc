/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * relay SECONDS THREADS [spin]: threads that all wake constantly, passing tokens round a ring of
 * pipes; or that all spin.  Prints "ready", and at the end the work done per second.
 * With 0 SECONDS it runs until it is killed, and answers each SIGUSR1 with the rate since the last.
 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>

#include "target.h"

enum { MAX_THREADS = 1024, TOKENS = 8 };

static struct runner {
	int pipe[2];
	atomic_ulong laps;
} __attribute__((aligned(128))) runners[MAX_THREADS];
static long count;

FRAME void work(struct runner *self)
{
	for (volatile int i = 0; i < 10000; i++)
		continue;
	atomic_fetch_add_explicit(&self->laps, 1, memory_order_relaxed);
}

FRAME void *pass_on(void *argument)
{
	struct runner *self = argument, *next = &runners[(self - runners + 1) % count];
	char token;

	while (read(self->pipe[0], &token, 1) == 1) {
		work(self);
		require(write(next->pipe[1], &token, 1) == 1, "write");
	}
	return NULL;
}

FRAME void *spin(void *self)
{
	for (;;)
		work(self);
	return NULL;
}

static double laps(void)
{
	unsigned long sum = 0;

	for (long i = 0; i < count; i++)
		sum += runners[i].laps;
	return (double)sum;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	sigset_t asking;

	require(argc > 2, "usage");
	double seconds = strtod(argv[1], NULL);

	sigemptyset(&asking);
	sigaddset(&asking, SIGUSR1);
	sigprocmask(SIG_BLOCK, &asking, NULL);
	count = strtol(argv[2], NULL, 10);
	require(count > 0 && count <= MAX_THREADS, "usage");
	for (long i = 0; i < count; i++)
		require(pipe(runners[i].pipe) == 0, "pipe");
	for (long i = 0; i < count; i++)
		pthread_create(&thread, NULL, argc > 3 ? spin : pass_on, &runners[i]);
	for (long i = 0; i < TOKENS; i++)
		require(write(runners[i * count / TOKENS].pipe[1], "t", 1) == 1, "write");
	say("ready");

	do {
		double start = now_ms(), before = laps();

		if (seconds > 0)
			usleep((useconds_t)(seconds * 1e6));
		else
			sigwaitinfo(&asking, NULL);
		printf("%.0f\n", (laps() - before) * 1e3 / (now_ms() - start));
		fflush(stdout);
	} while (seconds <= 0);
	return 0;
}
