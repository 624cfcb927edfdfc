/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/timeout.h"

#include <pthread.h>

#include "base/alloc.h"
#include "base/completion.h"

struct timeout_thread {
	pthread_t id;
	struct completion asked, returned;
	atomic_bool decided; /* set by whichever comes first: the job's return or the timeout */

	void (*run)(void *job); /* NULL tells the thread to exit */
	void (*discard)(void *job);
	void *job;
	bool last_job; /* the thread exits after it */
};

/* If the caller has given up on a job, the thread frees both the job and itself. */
static void *run_jobs(void *argument)
{
	struct timeout_thread *thread = argument;

	while (completion_wait(&thread->asked, COMPLETION_NO_DEADLINE) && thread->run) {
		bool last_job = thread->last_job;

		thread->run(thread->job);
		if (atomic_exchange(&thread->decided, true)) {
			thread->discard(thread->job);
			free(thread);
			break;
		}
		completion_post(&thread->returned);
		if (last_job)
			break;
	}
	return NULL;
}

static struct timeout_thread *start_thread(void)
{
	struct timeout_thread *thread = xcalloc(1, sizeof(*thread));

	if (pthread_create(&thread->id, NULL, run_jobs, thread) == 0)
		return thread;
	free(thread);
	return NULL;
}

/* False if the job has not returned in time.  The thread is then detached, and no longer the caller's. */
static bool await_job(struct timeout_thread *thread, int64_t timeout_ns)
{
	pthread_t id = thread->id;

	if (completion_wait(&thread->returned, clock_now_ns() + timeout_ns))
		return true;
	if (atomic_exchange(&thread->decided, true))
		return completion_wait(&thread->returned, COMPLETION_NO_DEADLINE);
	pthread_detach(id);
	return false;
}

bool timeout_run_on(struct timeout_thread **kept, void (*run)(void *job), void (*discard)(void *job),
		    void *job, int64_t timeout_ns)
{
	struct timeout_thread *thread = kept && *kept ? *kept : start_thread();

	if (!thread) {
		run(job);
		return true;
	}
	thread->run = run;
	thread->discard = discard;
	thread->job = job;
	thread->last_job = !kept;
	thread->decided = false;
	completion_post(&thread->asked);

	bool returned = await_job(thread, timeout_ns);

	if (kept) {
		*kept = returned ? thread : NULL;
	} else if (returned) {
		pthread_join(thread->id, NULL);
		free(thread);
	}
	return returned;
}

bool timeout_run(void (*run)(void *job), void (*discard)(void *job), void *job, int64_t timeout_ns)
{
	return timeout_run_on(NULL, run, discard, job, timeout_ns);
}

void timeout_thread_destroy(struct timeout_thread *thread)
{
	if (!thread)
		return;
	thread->run = NULL;
	completion_post(&thread->asked);
	pthread_join(thread->id, NULL);
	free(thread);
}
