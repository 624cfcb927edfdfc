/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A small, slow service for scripts/run to profile.  Its workers seem busy parsing,
 * and a CPU profiler would say no more.  In truth they mostly wait for a lock that
 * the flusher holds while it waits for a slow disk.
 *
 * It prints its pid when it is ready, and runs for as long as its parent.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile unsigned long journal;

static NOINLINE unsigned long checksum(unsigned long rounds)
{
	volatile unsigned long sum = 0;

	while (rounds--)
		sum = sum * 31 + rounds;
	return sum;
}

static NOINLINE unsigned long parse_request(void)
{
	return checksum(10000000) + 1;
}

static NOINLINE void append_to_journal(unsigned long entry)
{
	pthread_mutex_lock(&journal_lock);
	journal += entry;
	pthread_mutex_unlock(&journal_lock);
}

static NOINLINE void *serve_requests(void *name)
{
	prctl(PR_SET_NAME, name);
	for (;;)
		append_to_journal(parse_request());
	return NULL;
}

static NOINLINE void write_to_slow_disk(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = 120000000 }, NULL);
}

static NOINLINE void flush_journal(void)
{
	pthread_mutex_lock(&journal_lock);
	write_to_slow_disk();
	journal = 0;
	pthread_mutex_unlock(&journal_lock);
}

static NOINLINE void *flush_regularly(void *name)
{
	prctl(PR_SET_NAME, name);
	for (;;) {
		flush_journal();
		usleep(30000);
	}
	return NULL;
}

int main(void)
{
	static char worker[] = "worker", flusher[] = "flusher";
	pthread_t thread;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int i = 0; i < 2; i++)
		if (pthread_create(&thread, NULL, serve_requests, worker))
			return 1;
	if (pthread_create(&thread, NULL, flush_regularly, flusher))
		return 1;
	printf("%d\n", getpid());
	fflush(stdout);
	pause();
	return 0;
}
