/* SPDX-License-Identifier: GPL-3.0-or-later */
/* churn: threads and processes that start and exit all the time, until the cue.  Exits 1 on any harm. */
#include <pthread.h>
#include <sys/wait.h>

#include "cue.h"

static atomic_bool failed;

STEP void *short_lived(void *unused)
{
	spin_ms(0.3);
	usleep(300);
	return unused;
}

STEP void *breed_threads(void *unused)
{
	for (pthread_t thread; !finishing; pthread_join(thread, NULL))
		require(pthread_create(&thread, NULL, short_lived, NULL) == 0, "pthread_create");
	return unused;
}

STEP void brief_child(void)
{
	spin_ms(1);
	execl("/bin/sh", "sh", "-c", "exit 7", (char *)NULL);
	_exit(1);
}

STEP void *breed_processes(void *unused)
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

	pthread_create(&threads[0], NULL, breed_threads, NULL);
	pthread_create(&threads[1], NULL, breed_processes, NULL);
	run_until_cue();
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	return failed;
}
