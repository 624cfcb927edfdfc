/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "foreign.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define NO_TAIL_CALL __asm__ volatile("")

void onCall(int task); /* NOLINT(readability-identifier-naming): Go exports it */

static volatile unsigned counter;

FRAME void do_little(void)
{
	counter++;
}

FRAME void spin_forever(void)
{
	for (;;)
		do_little();
}

FRAME void block_forever(void)
{
	while (pause())
		counter++;
}

static void on_signal(int number)
{
	counter += (unsigned)number;
	block_forever();
	NO_TAIL_CALL;
}

FRAME void block_in_handler(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };

	if (!sigaction(SIGUSR2, &action, NULL))
		pthread_kill(pthread_self(), SIGUSR2);
	NO_TAIL_CALL;
}

FRAME void call_back(int task)
{
	onCall(task);
	NO_TAIL_CALL;
}

FRAME void call_forever(int task)
{
	for (;;)
		call_back(task);
}

static void *thread_of_c(void *task)
{
	call_forever((int)(intptr_t)task);
	return NULL;
}

void start_thread_calling(int task)
{
	pthread_t thread;

	pthread_create(&thread, NULL, thread_of_c, (void *)(intptr_t)task);
}
