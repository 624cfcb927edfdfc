/* SPDX-License-Identifier: GPL-3.0-or-later */
/* thread_per_job SECONDS: one thread after another, each for less than a tick.  Prints their total in us. */
#include <pthread.h>

#include "target.h"

static double lived_ms;

FRAME void *job(void *unused)
{
	double start = now_ms();

	usleep(4000);
	lived_ms += now_ms() - start;
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	require(argc == 2, "usage");
	for (double end = now_ms() + 1e3 * strtod(argv[1], NULL); now_ms() < end; pthread_join(thread, NULL))
		require(pthread_create(&thread, NULL, job, NULL) == 0, "pthread_create");
	printf("%.0f\n", lived_ms * 1e3);
	return 0;
}
