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
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct guard {
	_Atomic uint64_t state; /* counts up at each mark, so it is odd during a call */
	_Atomic pid_t tid;	/* whom the call is about */
};

/* Marks the calling thread's calls in `guard` from now on. */
void guard_adopt(struct guard *guard);

void guard_enter(pid_t tid);

/* Keeps errno. */
void guard_leave(void);

/* A number that names the call in progress, or 0 if there is none. */
uint64_t guard_current_call(struct guard *guard);

/* True if that call was still in progress.  Its thread will then run only its cleanup handlers. */
bool guard_dismiss(struct guard *guard, uint64_t call);
