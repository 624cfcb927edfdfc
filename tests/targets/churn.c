/* SPDX-License-Identifier: GPL-3.0-or-later */
/* churn: starts short-lived threads and processes until it reads a line.  Exits 1 if a child is harmed. */
#include <pthread.h>
#include <sys/wait.h>

#include "target.h"

static atomic_bool failed;

FRAME void *short_lived(void *unused)
{
	spin_ms(0.3);
	usleep(300);
	return unused;
}

FRAME void *spawn_threads(void *unused)
{
	for (pthread_t thread; !finishing; pthread_join(thread, NULL))
		require(pthread_create(&thread, NULL, short_lived, NULL) == 0, "pthread_create");
	return unused;
}

FRAME void brief_child(void)
{
	spin_ms(1);
	execl("/bin/sh", "sh", "-c", "exit 7", (char *)NULL);
	_exit(1);
}

FRAME void *spawn_processes(void *unused)
{
	while (!finishing) {
		int status = 0;
		pid_t child = fork();

		if (child == 0)
			brief_child();
		failed |= waitpid(child, &status, WUNTRACED) != child || status != W_EXITCODE(7, 0);
	}
	return unused;
}

int main(void)
{
	pthread_t threads[2];

	pthread_create(&threads[0], NULL, spawn_threads, NULL);
	pthread_create(&threads[1], NULL, spawn_processes, NULL);
	run_until_line();
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	return failed;
}
