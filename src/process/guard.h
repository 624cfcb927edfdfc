/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Survives reads of a target that block for good.  Reading its memory or some of its
 * /proc files takes locks that the target may hold, and no signal ends the wait.
 *
 * A thread that has adopted a guard brackets each such call with guard_enter and guard_leave.
 * Another thread can then see that it is stuck, abandon it and take over its work.  An abandoned
 * thread exits inside guard_leave when its call returns.  So across a guarded call, hold no lock,
 * and read only into memory that no other thread will use or free.  On a thread without a guard,
 * these functions do nothing special.
 *
 * Only a tracer can release the threads that it has stopped.  So while it traces any, a reader
 * thread makes the calls that need a target's memory lock, and the tracer stays free to detach.
 * In a call that the tracer must make itself, it is kicked with a signal, whose handler detaches.
 * tests/targets/stuck_memory.c and slow_exec.c provoke the two cases.
 */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "base/completion.h"

struct guard {
	_Atomic uint64_t state;	  /* counts each enter and leave, so it is odd during a call */
	_Atomic pid_t tid;	  /* the target thread or process that the call reads */
	_Atomic pid_t caller;	  /* wprof's thread that makes the call */
	atomic_bool resumable;	  /* see guard_enter_resumable */
	bool (*detach_all)(void); /* an abandoned thread runs this repeatedly until its call returns */

	/* Used by the thread that calls guard_abandon: */
	bool kicking;
	timer_t kick_timer;

	/* Used by the guarded thread: */
	pid_t own_tid;
	bool tracing;
	struct guard_reader {
		pthread_t thread;
		pid_t tid;
		struct completion asked, done;
		ssize_t (*call)(void *argument);
		void *argument;
		ssize_t result;
		int error;
	} reader;
};

/* Makes `guard` the calling thread's guard. */
void guard_adopt(struct guard *guard);

/* Call this once the guarded thread has ended. */
void guard_deinit(struct guard *guard);

/* Says whether the calling thread has target threads stopped, or soon may. */
void guard_set_tracing(bool tracing);

/* Makes a guarded call that needs the memory lock of `tid`: on the reader thread, while tracing. */
ssize_t guard_call(pid_t tid, ssize_t (*call)(void *argument), void *argument);

/*
 * Begins a guarded call that the kernel breaks off to run a signal handler, and then resumes.
 * `detach_all` may run anywhere up to guard_leave, so put nothing but system calls between the two.
 */
void guard_enter_resumable(pid_t tid);

/* Begins any other guarded call. */
void guard_enter(pid_t tid);

/* Ends a guarded call, and keeps errno.  Does not return if the thread has been abandoned. */
void guard_leave(void);

/* A number that identifies the guarded call in progress, or 0 if there is none. */
uint64_t guard_current_call(struct guard *guard);

/* Abandons the guarded thread, unless `call` has returned: then false.  Its cleanup handlers still run. */
bool guard_abandon(struct guard *guard, uint64_t call);
