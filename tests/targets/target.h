/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How a target synchronises with its test: it prints a line when it is ready, and reads one to go on. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Marks a function that tests look for in stacks: it is not inlined or cloned, and makes no tail call. */
#define FRAME __attribute__((noipa, unused, optimize("no-optimize-sibling-calls"))) static

static atomic_bool finishing;

static inline void say(const char *line)
{
	puts(line);
	fflush(stdout);
}

static inline void require(bool ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(2);
	}
}

FRAME void await_line(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
		continue;
}

/* Prints "ready", and sets `finishing` once a line has been read. */
static inline void run_until_line(void)
{
	say("ready");
	await_line();
	finishing = true;
}

static inline double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline void spin_ms(double ms)
{
	for (double end = now_ms() + ms; now_ms() < end;)
		continue;
}
