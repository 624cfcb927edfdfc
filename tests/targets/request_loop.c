/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * request_loop: a service whose loop polls for requests, one a line, and answers each with a line.
 *
 *	wait MS		handle_request waits that long in flush_journal
 *	spin MS		it runs that long in rebuild_index
 *	deadlock	two more threads deadlock
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline)) static void
#define NO_TAIL_CALL __asm__ volatile("")

static pthread_mutex_t locks[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_barrier_t both_hold_one;

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

FRAME flush_journal(long ms)
{
	usleep((useconds_t)ms * 1000);
	NO_TAIL_CALL;
}

FRAME rebuild_index(long ms)
{
	for (long end_ms = now_ms() + ms; now_ms() < end_ms;)
		for (volatile int i = 0; i < 100000; i++) {
		}
}

static void *lock_both(void *first)
{
	pthread_mutex_lock(first);
	pthread_barrier_wait(&both_hold_one);
	pthread_mutex_lock(&locks[first == locks]);
	return NULL;
}

FRAME handle_request(const char *request)
{
	long ms = strtol(request + strcspn(request, " "), NULL, 10);
	pthread_t thread;

	if (request[0] == 'w')
		flush_journal(ms);
	if (request[0] == 's')
		rebuild_index(ms);
	for (int i = 0; request[0] == 'd' && i < 2; i++)
		pthread_create(&thread, NULL, lock_both, &locks[i]);
	NO_TAIL_CALL;
}

int main(void)
{
	struct epoll_event event = { EPOLLIN };
	int poller = epoll_create1(0);

	epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event);
	pthread_barrier_init(&both_hold_one, NULL, 2);
	for (;;) {
		char request[64] = "";

		puts("ready");
		fflush(stdout);
		while (epoll_wait(poller, &event, 1, 20) <= 0) {
		}
		if (read(STDIN_FILENO, request, sizeof(request) - 1) <= 0)
			return 0;
		handle_request(request);
	}
}
