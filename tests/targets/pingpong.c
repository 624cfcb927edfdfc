/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * pingpong RATE: two threads on one CPU wake each other about RATE times a second.  Up to 5,000 they sleep
 * between turns, and above that they compute.
 *
 * Each SIGUSR1 prints two figures for the time since the last: the wakes a second, and the mean nanoseconds
 * from a wake until the other thread ran.
 */
#include <sched.h>
#include <semaphore.h>

#include "named_threads.h"

enum { SLEEPY_RATE = 5000, HAND_OVER_NS = 1500, OUTLIER_NS = 300000 };

static long rate;
static double steps_per_ns;
static sem_t turns[2];
static volatile double posted_ms;
static _Atomic long wakes, timed_wakes, hand_over_ns;

FRAME void compute(long steps)
{
	for (unsigned long value = 1; steps > 0; steps--) {
		value = value * value + 1;
		__asm__ volatile("" : "+r"(value));
	}
}

FRAME void play(void *own_turn)
{
	/* The woken thread does not preempt its waker, so each wake makes one context switch. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	for (;;) {
		must(sem_wait(own_turn) == 0);

		long took_ns = (long)((now_ms() - posted_ms) * 1e6);

		wakes++;
		if (took_ns < OUTLIER_NS) {
			timed_wakes++;
			hand_over_ns += took_ns;
		}
		if (rate <= SLEEPY_RATE)
			usleep((useconds_t)(1000000 / rate - 70));
		else
			compute((long)((1e9 / (double)rate - HAND_OVER_NS) * steps_per_ns));
		posted_ms = now_ms();
		sem_post(own_turn == turns ? turns + 1 : turns);
	}
}

int main(int argc, char **argv)
{
	cpu_set_t cpus;
	sigset_t signals;

	require(argc == 2 && (rate = strtol(argv[1], NULL, 10)) > 1, "usage");
	CPU_ZERO(&cpus);
	CPU_SET((size_t)sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	for (int i = 0; i < 20; i++) {
		double start_ms = now_ms();

		compute(100000);

		double speed = 0.1 / (now_ms() - start_ms);

		steps_per_ns = speed > steps_per_ns ? speed : steps_per_ns;
	}
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	sem_init(&turns[0], 0, 1);
	sem_init(&turns[1], 0, 0);
	spawn_thread("ping", play, turns);
	spawn_thread("pong", play, turns + 1);
	say("ready");
	for (;;) {
		double start_ms = now_ms();

		while (sigwaitinfo(&signals, NULL) < 0)
			continue;
		printf("%.0f %ld\n", 1000 * (double)atomic_exchange(&wakes, 0) / (now_ms() - start_ms),
		       atomic_exchange(&hand_over_ns, 0) / (atomic_exchange(&timed_wakes, 0) + 1));
		fflush(stdout);
	}
}
