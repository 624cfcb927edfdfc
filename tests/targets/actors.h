/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Named threads and processes, for the targets that stage waits. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define ACTOR __attribute__((noinline, unused)) static void

struct actor {
	const char *name;
	void (*act)(void *argument);
	void *argument;
};

static inline void must(long succeeded)
{
	if (!succeeded)
		abort();
}

__attribute__((noinline, noreturn, unused)) static void rest(void)
{
	for (;;)
		pause();
}

static inline void *play(void *argument)
{
	struct actor actor = *(struct actor *)argument;

	free(argument);
	prctl(PR_SET_NAME, actor.name);
	actor.act(actor.argument);
	rest();
}

static inline pthread_t cast_thread(const char *name, void (*act)(void *), void *argument)
{
	struct actor *actor = malloc(sizeof(*actor));
	pthread_attr_t attributes;
	pthread_t thread;

	must(actor != NULL);
	*actor = (struct actor){ name, act, argument };
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 128 << 10);
	must(pthread_create(&thread, &attributes, play, actor) == 0);
	return thread;
}

/* The process ends with the thread that cast it. */
static inline pid_t cast_process(const char *name, void (*act)(void *), void *argument)
{
	pid_t child = fork();

	must(child >= 0);
	if (child)
		return child;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, name);
	act(argument);
	rest();
}

ACTOR idle(void *unused)
{
	(void)unused;
}

static inline void announce(void)
{
	puts("ready");
	fflush(stdout);
}
