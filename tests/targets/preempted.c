/* SPDX-License-Identifier: GPL-3.0-or-later */
/* preempted: four threads compute under a mutex, in turns, until a line is read.  Only one can at a time. */
#include <pthread.h>

#include "target.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

FRAME void holding(void)
{
	spin_ms(0.05);
}

FRAME void *taker(void *unused)
{
	for (; !finishing; spin_ms(0.025)) {
		pthread_mutex_lock(&mutex);
		holding();
		pthread_mutex_unlock(&mutex);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < 4; i++)
		require(pthread_create(&thread, NULL, taker, NULL) == 0, "pthread_create");
	run_until_line();
	return 0;
}
