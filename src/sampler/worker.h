/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The sampler thread, which takes the ticks.  There is one worker at a time, but not always
 * the same: its exit is the only way to detach some threads, and one that is stuck in a read
 * of a target is abandoned.  In both cases the watchdog (sampler.c) starts another.
 */
#pragma once

#include <pthread.h>

#include "process/guard.h"
#include "process/stuck.h"
#include "sampler/sampler_state.h"
#include "sampler/tick_timer.h"

struct retry_request {
	struct retry_request *next;
	pid_t tid;
	enum retry_hint kind;
};

/* What workers hand on to each other. */
struct worker_shared {
	struct sampler_state state;
	struct tick_timer timer;
	pid_list targets;	   /* not yet added to the target set */
	pid_list orphaned_tracees; /* threads that an abandoned worker may still trace */
	ARRAY(struct worker *) abandoned;
	int64_t end_ns; /* when the time is up, or 0 */
	_Atomic(struct retry_request *) requests;

	int64_t served_ns;   /* the last poll for unexpected stops */
	int watchdog_fd;     /* a timer that the worker keeps from expiring */
	int64_t watchdog_ns; /* when that timer expires */
	int wake_fd;	     /* an eventfd that wakes the watchdog */
};

enum worker_order { WORKER_RUN, WORKER_PAUSE, WORKER_FINISH };
enum worker_outcome { WORKER_BUSY, WORKER_LEFT, WORKER_TIME_UP, WORKER_TARGETS_GONE };

struct worker {
	struct worker_shared *shared;
	pthread_t thread;
	struct guard guard;
	unsigned char *scratch;
	_Atomic enum worker_order order;
	_Atomic enum worker_outcome outcome;
	atomic_bool unstuck;
	bool counted_as_stuck;	       /* in sampler_state.stuck_workers */
	pid_t stuck_pid;	       /* the process that it is stuck on, or 0 */
	struct stuck_read *stuck_read; /* or NULL */
};

/* NULL if no thread could be started. */
struct worker *worker_create(struct worker_shared *shared);

void worker_give_order(struct worker *worker, enum worker_order order);

/* Takes note of abandoned workers whose reads have returned.  For whichever thread has the state. */
void worker_reap_abandoned(struct worker_shared *shared);

/* Joins and frees a worker whose outcome is no longer WORKER_BUSY. */
void worker_destroy(struct worker *worker);

/* Once guard_abandon has succeeded: leaves the worker behind, so that another can be created. */
void worker_abandon(struct worker *worker);
