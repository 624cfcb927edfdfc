/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/timeout.h"

#include <pthread.h>

#include "base/alloc.h"
#include "base/completion.h"

struct timed_job {
	void (*run)(void *job);
	void (*discard)(void *job);
	void *job;
	struct completion returned;
	atomic_bool decided; /* set by whichever comes first: the job's return or the timeout */
};

static void *run_on_thread(void *argument)
{
	struct timed_job *timed = argument;

	timed->run(timed->job);
	if (atomic_exchange(&timed->decided, true)) {
		timed->discard(timed->job);
		free(timed);
	} else {
		completion_post(&timed->returned);
	}
	return NULL;
}

bool timeout_run(void (*run)(void *job), void (*discard)(void *job), void *job, int64_t timeout_ns)
{
	struct timed_job *timed = xmalloc(sizeof(*timed));
	pthread_t thread;

	*timed = (struct timed_job){ run, discard, job };
	if (pthread_create(&thread, NULL, run_on_thread, timed)) {
		run(job);
	} else if (completion_wait(&timed->returned, clock_now_ns() + timeout_ns) ||
		   atomic_exchange(&timed->decided, true)) {
		pthread_join(thread, NULL);
	} else {
		pthread_detach(thread);
		return false;
	}
	free(timed);
	return true;
}
