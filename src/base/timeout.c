/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/timeout.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/clock.h"

struct errand {
	void (*run)(void *job);
	void (*discard)(void *job);
	void *job;
	atomic_bool decided; /* set by whichever comes first: the return or the timeout */
};

static void *run_errand(void *argument)
{
	struct errand *errand = argument;

	errand->run(errand->job);
	if (atomic_exchange(&errand->decided, true)) {
		errand->discard(errand->job);
		free(errand);
	}
	return NULL;
}

bool timeout_run(void (*run)(void *job), void (*discard)(void *job), void *job, int64_t timeout_ns)
{
	struct errand *errand = xmalloc(sizeof(*errand));
	struct timespec deadline = clock_timespec(clock_read_ns(CLOCK_REALTIME) + timeout_ns);
	pthread_t thread;

	*errand = (struct errand){ .run = run, .discard = discard, .job = job };
	if (pthread_create(&thread, NULL, run_errand, errand)) {
		run(job);
	} else if (pthread_timedjoin_np(thread, NULL, &deadline)) {
		if (!atomic_exchange(&errand->decided, true)) {
			pthread_detach(thread);
			return false;
		}
		pthread_join(thread, NULL);
	}
	free(errand);
	return true;
}
