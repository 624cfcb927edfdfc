/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/timeout.h"

#include <pthread.h>

#include "base/alloc.h"
#include "base/clock.h"

struct timed_job {
	void (*run)(void *job);
	void (*discard)(void *job);
	void *job;
	pthread_mutex_t lock;
	pthread_cond_t on_return;
	bool returned, abandoned;
};

static void destroy(struct timed_job *timed)
{
	pthread_cond_destroy(&timed->on_return);
	pthread_mutex_destroy(&timed->lock);
	free(timed);
}

static void *run_on_thread(void *argument)
{
	struct timed_job *timed = argument;

	timed->run(timed->job);
	pthread_mutex_lock(&timed->lock);
	timed->returned = true;
	pthread_cond_signal(&timed->on_return);
	pthread_mutex_unlock(&timed->lock);
	if (timed->abandoned) {
		timed->discard(timed->job);
		destroy(timed);
	}
	return NULL;
}

/* If this returns false, `timed` belongs to the job's thread. */
static bool wait_or_abandon(struct timed_job *timed, int64_t timeout_ns)
{
	struct timespec deadline = clock_timespec(clock_now_ns() + timeout_ns);

	pthread_mutex_lock(&timed->lock);
	while (!timed->returned && pthread_cond_timedwait(&timed->on_return, &timed->lock, &deadline) == 0)
		continue;

	bool returned = timed->returned;

	timed->abandoned = !returned;
	pthread_mutex_unlock(&timed->lock);
	return returned;
}

bool timeout_run(void (*run)(void *job), void (*discard)(void *job), void *job, int64_t timeout_ns)
{
	struct timed_job *timed = xmalloc(sizeof(*timed));
	pthread_condattr_t monotonic;
	pthread_t thread;

	*timed = (struct timed_job){ run, discard, job, PTHREAD_MUTEX_INITIALIZER };
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&timed->on_return, &monotonic);
	if (pthread_create(&thread, NULL, run_on_thread, timed)) {
		run(job);
	} else if (wait_or_abandon(timed, timeout_ns)) {
		pthread_join(thread, NULL);
	} else {
		pthread_detach(thread);
		return false;
	}
	destroy(timed);
	return true;
}
