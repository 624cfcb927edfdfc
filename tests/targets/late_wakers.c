/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * late_wakers IDLE [busy]: among IDLE threads that never wake, six wake one after another, each once after
 * a long sleep, to work and then wait elsewhere.  They begin when a line is read.  At the end it prints
 * the microseconds that they worked and waited.
 */
#include <pthread.h>
#include <semaphore.h>

#include "target.h"

enum { WAKERS = 6, WORK_MS = 60, WAIT_MS = 120 };

static sem_t wake_up, done;
static double worked_ms, waited_ms;

FRAME void *idle(void *unused)
{
	while (!finishing)
		pause();
	return unused;
}

FRAME void *busy(void *unused)
{
	while (!finishing)
		continue;
	return unused;
}

FRAME void work_once_woken(void)
{
	spin_ms(WORK_MS);
}

FRAME void wait_once_woken(void)
{
	usleep(WAIT_MS * 1000);
}

FRAME void *wake_once(void *unused)
{
	sem_wait(&wake_up);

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
	sem_init(&wake_up, 0, 0);
	sem_init(&done, 0, 0);
	for (int i = 0; i < WAKERS; i++) {
		for (long j = 0; j < idlers / WAKERS; j++)
			require(pthread_create(&thread, &small, idle, NULL) == 0, "pthread_create");
		pthread_create(&thread, &small, wake_once, NULL);
	}
	if (argc > 2)
		pthread_create(&thread, &small, busy, NULL);
	say("ready");
	await_line();
	usleep(800000); /* long enough for wprof to regard every thread as idle */
	for (int i = 0; i < WAKERS; i++) {
		sem_post(&wake_up);
		sem_wait(&done);
	}
	printf("%.0f %.0f\n", worked_ms * 1e3, waited_ms * 1e3);
	return 0;
}
