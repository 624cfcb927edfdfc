/* SPDX-License-Identifier: GPL-3.0-or-later */
/* crowd SECONDS IDLE BUSY [DEPTH]: many threads, for measuring cost and scale.
 *
 * IDLE threads block for the whole run and BUSY threads spin, each DEPTH
 * frames down. Prints "crowd: ready" once all run. At the end each busy
 * thread prints the share of time that it lost in gaps of 2 us to 1 ms:
 * with one busy thread, the rise under a profiler is that profiler's overhead.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int depth;
static atomic_bool done;
static pthread_barrier_t ready;

static double now_us(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec * 1e6 + (double)t.tv_nsec / 1e3;
}

__attribute__((noipa)) static void idle_leaf(void)
{
	for (;;)
		pause();
}

__attribute__((noipa)) static void busy_leaf(void)
{
	pthread_barrier_wait(&ready);
	double start = now_us(), last = start, taken = 0;
	while (!done) {
		double now = now_us();
		if (now - last > 2 && now - last < 1000)
			taken += now - last;
		last = now;
	}
	fprintf(stderr, "crowd: taken %.3f %%\n", 100 * taken / (last - start));
}

__attribute__((noipa)) static void descend(int frames, void (*leaf)(void))
{
	if (frames > 1)
		descend(frames - 1, leaf);
	else
		leaf();
	__asm__ volatile(""); /* no tail call */
}

static void *run(void *leaf)
{
	pthread_setname_np(pthread_self(), leaf == (void *)busy_leaf ? "busy" : "idle");
	descend(depth, (void (*)(void))leaf);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc < 4) {
		fputs("usage: crowd SECONDS IDLE BUSY [DEPTH]\n", stderr);
		return 2;
	}
	int idle = (int)strtol(argv[2], NULL, 10), busy = (int)strtol(argv[3], NULL, 10);
	pthread_t *threads = calloc((size_t)idle + (size_t)busy + 1, sizeof *threads);
	pthread_attr_t small;
	depth = argc > 4 ? (int)strtol(argv[4], NULL, 10) : 20;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 65536 + 64 * (size_t)depth);
	pthread_barrier_init(&ready, NULL, (unsigned)busy + 1);
	for (int i = 0; i < idle + busy; i++)
		if (pthread_create(&threads[i], &small, run, (void *)(i < idle ? idle_leaf : busy_leaf)))
			return 2;
	pthread_barrier_wait(&ready);
	fputs("crowd: ready\n", stderr);
	usleep((useconds_t)(1e6 * strtod(argv[1], NULL)));
	done = true;
	for (int i = idle; i < idle + busy; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
