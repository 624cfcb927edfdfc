/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Calls on a target that can block for good.  Reading its memory or some of its
 * proc files takes locks that the target may hold, and no signal ends the wait.
 *
 * A thread that has adopted a guard marks each such call.  Another thread can
 * then see it stuck, dismiss it and take over its work.  A dismissed thread
 * exits as its call returns, inside guard_leave.  So across a marked call, hold
 * no lock, and read only into memory that no other thread will use or free.
 * On a thread without a guard the marks do nothing.
 *
 * Only a tracer can release the threads that it has stopped.  So while it holds
 * any, a deputy makes the calls that need a target's memory lock, and the tracer
 * stays able to let go.  From a call that it must make itself, it is nudged by a signal.
 */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

struct guard {
	_Atomic uint64_t state;	  /* counts up at each mark, so it is odd during a call */
	_Atomic pid_t tid;	  /* whom the call is about */
	_Atomic pid_t caller;	  /* the thread that makes it */
	atomic_bool resumable;	  /* see guard_enter_resumable */
	bool (*detach_all)(void); /* run again and again by a dismissed thread, until the call returns */

	/* The dismissing thread's: */
	bool nudging;
	timer_t nudger;

	/* The guarded thread's own: */
	pid_t own_tid;
	bool holding;
	struct guard_deputy {
		pthread_t thread;
		pid_t tid;
		sem_t asked, done;
		ssize_t (*call)(void *argument);
		void *argument;
		ssize_t result;
		int error;
	} deputy;
};

/* Marks the calling thread's calls in `guard` from now on. */
void guard_adopt(struct guard *guard);

/* When the guard's thread has ended. */
void guard_deinit(struct guard *guard);

/* Whether the calling thread holds others stopped, or soon may. */
void guard_set_holding(bool holding);

/* A marked call that needs the memory lock of `tid`. */
ssize_t guard_call(pid_t tid, ssize_t (*call)(void *argument), void *argument);

/*
 * The mark for a call that the kernel leaves for a signal handler, and then resumes.
 * `detach_all` may run anywhere up to guard_leave, so put nothing but system calls between the two.
 */
void guard_enter_resumable(pid_t tid);

/* The mark for any other call. */
void guard_enter(pid_t tid);

/* Keeps errno. */
void guard_leave(void);

/* A number that names the call in progress, or 0 if there is none. */
uint64_t guard_current_call(struct guard *guard);

/* True if that call was still in progress.  Its thread will then run only its cleanup handlers. */
bool guard_abandon(struct guard *guard, uint64_t call);
