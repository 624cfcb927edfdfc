/* SPDX-License-Identifier: GPL-3.0-or-later */
/* waiter: the main thread joins a thread that waits for input. */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *await_input(void *argument)
{
	char byte;

	puts("ready");
	fflush(stdout);
	return read(STDIN_FILENO, &byte, 1) < 0 ? argument : NULL;
}

int main(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, await_input, NULL) || pthread_join(thread, NULL);
}
