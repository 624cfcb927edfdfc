/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/stuck.h"

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/macros.h"

#define MAX_BACKOFF_NS (2 * NS_PER_S)

/* Values of until_ns that are not times. */
#define BEING_FILLED INT64_C(-1)
#define STILL_BLOCKED INT64_MAX

enum { MAX_STUCK_READS = 1024 };

struct stuck_read {
	_Atomic int64_t until_ns; /* the end of the back-off, after which the slot is free */
	_Atomic pid_t pid;
	_Atomic enum stuck_kind kind;
	int64_t began_ns;
};

static struct stuck_read reads[MAX_STUCK_READS];
static atomic_uint slots_used; /* no slot from this index on has ever been filled */

static struct stuck_read *record(pid_t pid, enum stuck_kind kind, int64_t began_ns)
{
	int64_t now_ns = clock_now_ns();

	for (unsigned i = 0; i < MAX_STUCK_READS; i++) {
		struct stuck_read *read = &reads[i];
		int64_t until_ns = read->until_ns;

		if (until_ns == BEING_FILLED || until_ns > now_ns ||
		    !atomic_compare_exchange_strong(&read->until_ns, &until_ns, BEING_FILLED))
			continue;
		read->pid = pid;
		read->kind = kind;
		read->began_ns = began_ns;
		read->until_ns = STILL_BLOCKED;
		for (unsigned used = slots_used; used <= i;)
			atomic_compare_exchange_weak(&slots_used, &used, i + 1);
		return read;
	}
	return NULL;
}

struct stuck_read *stuck_begin(pid_t pid, enum stuck_kind kind)
{
	return record(pid, kind, clock_now_ns());
}

void stuck_end(struct stuck_read *read)
{
	int64_t now_ns = clock_now_ns();

	if (read)
		read->until_ns = now_ns + MIN(now_ns - read->began_ns, MAX_BACKOFF_NS);
}

bool stuck_lately(pid_t pid, enum stuck_kind kind)
{
	for (unsigned i = slots_used; i--;)
		if (reads[i].pid == pid && reads[i].kind == kind && reads[i].until_ns >= clock_now_ns())
			return true;
	return false;
}

void stuck_forget(pid_t pid)
{
	for (unsigned i = slots_used; i--;)
		atomic_compare_exchange_strong(&reads[i].pid, &(pid_t){ pid }, 0);
}

struct recorded_job {
	void (*run)(void *job);
	void (*discard)(void *job);
	void *job;
	struct stuck_read *read;
	atomic_int users; /* after a timeout: the caller, and the thread that is left behind */
};

static void release(struct recorded_job *recorded)
{
	if (--recorded->users)
		return;
	stuck_end(recorded->read);
	free(recorded);
}

static void run_recorded(void *argument)
{
	struct recorded_job *recorded = argument;

	recorded->run(recorded->job);
}

static void discard_recorded(void *argument)
{
	struct recorded_job *recorded = argument;

	recorded->discard(recorded->job);
	release(recorded);
}

bool stuck_try_on(struct timeout_thread **kept, pid_t pid, enum stuck_kind kind, void (*run)(void *job),
		  void (*discard)(void *job), void *job, int64_t timeout_ns)
{
	struct recorded_job *recorded = xmalloc(sizeof(*recorded));

	*recorded = (struct recorded_job){ run, discard, job, .users = 2 };
	if (timeout_run_on(kept, run_recorded, discard_recorded, recorded, timeout_ns)) {
		free(recorded);
		return true;
	}
	recorded->read = record(pid, kind, clock_now_ns() - timeout_ns);
	release(recorded);
	return false;
}

bool stuck_try(pid_t pid, enum stuck_kind kind, void (*run)(void *job), void (*discard)(void *job), void *job,
	       int64_t timeout_ns)
{
	return stuck_try_on(NULL, pid, kind, run, discard, job, timeout_ns);
}

bool stuck_run_on(struct timeout_thread **kept, pid_t pid, enum stuck_kind kind, void (*run)(void *job),
		  void (*discard)(void *job), void *job)
{
	if (!stuck_lately(pid, kind))
		return stuck_try_on(kept, pid, kind, run, discard, job, STUCK_TIMEOUT_NS);
	discard(job);
	return false;
}

bool stuck_run(pid_t pid, enum stuck_kind kind, void (*run)(void *job), void (*discard)(void *job), void *job)
{
	return stuck_run_on(NULL, pid, kind, run, discard, job);
}
