/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * stalls [few]: a service whose one long stall hides among many short waits.
 *
 * The thread "handler" sleeps 1 ms two thousand times (or 300) in short_nap, and half-way
 * 500 ms once in long_nap, with a mutex held that "reporter" then waits for.
 * Eight threads called "spare" wait for work throughout.
 */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static void
#define NO_TAIL_CALL __asm__ volatile("")

pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t jobs, report_due;

FRAME short_nap(void)
{
	usleep(1000);
	NO_TAIL_CALL;
}

FRAME long_nap(void)
{
	usleep(500000);
	NO_TAIL_CALL;
}

FRAME read_ledger(void)
{
	pthread_mutex_lock(&ledger_lock);
	pthread_mutex_unlock(&ledger_lock);
	NO_TAIL_CALL;
}

static void *spare(void *unused)
{
	for (;;)
		sem_wait(&jobs);
	return unused;
}

static void *reporter(void *unused)
{
	for (;;)
		if (!sem_wait(&report_due))
			read_ledger();
	return unused;
}

/* A thread takes its creator's name. */
static void start(const char *name, void *(*run)(void *))
{
	pthread_t thread;

	pthread_setname_np(pthread_self(), name);
	pthread_create(&thread, NULL, run, NULL);
}

int main(int argc, char **argv)
{
	int naps = argc > 1 && argv[1][0] ? 300 : 2000;

	sem_init(&jobs, 0, 0);
	sem_init(&report_due, 0, 0);
	for (int i = 0; i < 8; i++)
		start("spare", spare);
	start("reporter", reporter);
	pthread_setname_np(pthread_self(), "handler");
	for (int i = 0; i < naps; i++) {
		short_nap();
		if (i != naps / 2)
			continue;
		pthread_mutex_lock(&ledger_lock);
		if (argc == 1)
			sem_post(&report_due);
		long_nap();
		pthread_mutex_unlock(&ledger_lock);
	}
	return 0;
}
