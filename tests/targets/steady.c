/* SPDX-License-Identifier: GPL-3.0-or-later */
/* steady [BUSY]: threads spin, sleep and poll until a line is read.  Exits 1 if a wait is disturbed. */
#include <pthread.h>
#include <sys/epoll.h>

#include "target.h"

static atomic_bool disturbed;

FRAME void *spinner(void *unused)
{
	pthread_setname_np(pthread_self(), "spinner");
	while (!finishing)
		continue;
	return unused;
}

FRAME void *napper(void *unused)
{
	pthread_setname_np(pthread_self(), "napper");
	for (; !finishing; spin_ms(0.2))
		disturbed |= usleep(1000) != 0;
	return unused;
}

FRAME void *poller(void *unused)
{
	struct epoll_event event;
	int fd = epoll_create1(0);

	pthread_setname_np(pthread_self(), "poller");
	while (!finishing)
		disturbed |= epoll_wait(fd, &event, 1, 50) != 0 && !getenv("STEADY_TOLERATES_EINTR");
	return unused;
}

int main(int argc, char **argv)
{
	long busy = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	pthread_t thread;

	for (long i = 0; i < busy; i++)
		pthread_create(&thread, NULL, spinner, NULL);
	pthread_create(&thread, NULL, napper, NULL);
	pthread_create(&thread, NULL, poller, NULL);
	run_until_line();
	return disturbed;
}
