/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * late_riser IDLE [busy]: among IDLE threads that never wake, six wake one after another, each once after
 * a long sleep, to work and then wait elsewhere.  They begin at the cue, and report as truth.c does.
 */
#include <pthread.h>
#include <semaphore.h>

#include "cue.h"

enum { RISERS = 6, WORK_MS = 60, WAIT_MS = 120 };

static sem_t alarm_bell, done;
static double worked_ms, waited_ms;

STEP void *idle(void *unused)
{
	while (!finishing)
		pause();
	return unused;
}

STEP void *busy(void *unused)
{
	while (!finishing)
		continue;
	return unused;
}

STEP void work_once_woken(void)
{
	spin_ms(WORK_MS);
}

STEP void wait_once_woken(void)
{
	usleep(WAIT_MS * 1000);
}

STEP void *riser(void *unused)
{
	sem_wait(&alarm_bell);

	double woke = now_ms();

	work_once_woken();

	double worked = now_ms();

	wait_once_woken();
	worked_ms += worked - woke;
	waited_ms += now_ms() - worked;
	sem_post(&done);
	return idle(unused);
}

int main(int argc, char **argv)
{
	long idlers = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	sem_init(&alarm_bell, 0, 0);
	sem_init(&done, 0, 0);
	for (int i = 0; i < RISERS; i++) {
		for (long j = 0; j < idlers / RISERS; j++)
			require(pthread_create(&thread, &small, idle, NULL) == 0, "pthread_create");
		pthread_create(&thread, &small, riser, NULL);
	}
	if (argc > 2)
		pthread_create(&thread, &small, busy, NULL);
	say("ready");
	await_line();
	usleep(800000); /* the long sleep */
	for (int i = 0; i < RISERS; i++) {
		sem_post(&alarm_bell);
		sem_wait(&done);
	}
	printf("%.0f %.0f\n", worked_ms * 1e3, waited_ms * 1e3);
	return 0;
}
