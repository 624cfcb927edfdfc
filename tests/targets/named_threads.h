/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Named threads and processes, for the targets that block a thread in each kind of wait. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>

#include "target.h"

/* Marks the function that a named thread or process runs before it sleeps for ever. */
#define BODY __attribute__((noinline, unused)) static void

struct thread_start {
	const char *name;
	void (*body)(void *argument);
	void *argument;
};

static inline void must(long succeeded)
{
	if (!succeeded)
		abort();
}

__attribute__((noinline, noreturn, unused)) static void sleep_forever(void)
{
	for (;;)
		pause();
}

static inline void *run_thread(void *argument)
{
	struct thread_start start = *(struct thread_start *)argument;

	free(argument);
	prctl(PR_SET_NAME, start.name);
	start.body(start.argument);
	sleep_forever();
}

static inline pthread_t spawn_thread(const char *name, void (*body)(void *), void *argument)
{
	struct thread_start *start = malloc(sizeof(*start));
	pthread_attr_t attributes;
	pthread_t thread;

	must(start != NULL);
	*start = (struct thread_start){ name, body, argument };
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 128 << 10);
	must(pthread_create(&thread, &attributes, run_thread, start) == 0);
	return thread;
}

/* The new process is killed when the calling thread exits. */
static inline pid_t spawn_process(const char *name, void (*body)(void *), void *argument)
{
	pid_t child = fork();

	must(child >= 0);
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, name);
	body(argument);
	sleep_forever();
}

BODY idle(void *unused)
{
	(void)unused;
}
