/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * reuse: waits in on_pipe and on_socket in turns, on the same descriptor number, and
 * then in on_many, each time at a new address.
 */
#include <poll.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <time.h>

#include "named_threads.h"

enum { ROUNDS = 25, SEMAPHORES = 400 };

static void wait_and_close(const int ends[2], int ms)
{
	poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, ms);
	close(ends[0]);
	close(ends[1]);
}

BODY on_pipe(void)
{
	int ends[2];

	must(pipe(ends) == 0);
	wait_and_close(ends, 9);
}

BODY on_socket(void)
{
	int ends[2];

	must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	wait_and_close(ends, 10);
}

BODY on_many(sem_t *semaphore)
{
	struct timespec limit;

	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_nsec += 3000000;
	limit.tv_sec += limit.tv_nsec / 1000000000;
	limit.tv_nsec %= 1000000000;
	sem_init(semaphore, 0, 0);
	sem_timedwait(semaphore, &limit);
}

int main(void)
{
	static sem_t semaphores[SEMAPHORES];

	for (int i = 0; i < ROUNDS; i++) {
		on_pipe();
		on_socket();
	}
	for (int i = 0; i < SEMAPHORES; i++)
		on_many(&semaphores[i]);
	return 0;
}
