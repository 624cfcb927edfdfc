/* SPDX-License-Identifier: GPL-3.0-or-later */
/* forking_thread: while the main thread sleeps, another starts a daemon and exits, all within a tick or two.
 */
#include <sys/wait.h>

#include "named_threads.h"

static int daemon_alive[2];

FRAME void serve_as_daemon(void)
{
	usleep(500000);
	_exit(0);
}

static void *start_daemon(void *unused)
{
	usleep(300000);
	if (fork() == 0) {
		if (fork() == 0)
			serve_as_daemon();
		_exit(0);
	}
	wait(NULL);
	close(daemon_alive[1]);
	return unused;
}

int main(void)
{
	pthread_t thread;
	char byte;

	must(pipe(daemon_alive) == 0 && pthread_create(&thread, NULL, start_daemon, NULL) == 0);
	return (int)read(daemon_alive[0], &byte, 1);
}
