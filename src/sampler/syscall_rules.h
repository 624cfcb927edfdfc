/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What an interrupt does to a system call, and how to undo it.  To the kernel an
 * interrupt is a pending signal, which many calls answer by returning early.
 * tests/targets/canary.c has a probe for each kind.
 */
#pragma once

#include <sys/types.h>

#include "arch/arch.h"

/* The kernel's own results, which restart a call and which no program sees. */
enum {
	ERESTARTSYS = 512,
	ERESTARTNOINTR = 513, /* always */
	ERESTARTNOHAND = 514, /* unless a handler runs: then it becomes EINTR, as it would unwatched */
	ERESTART_RESTARTBLOCK = 516,
};

/* How to tell from outside that a restarted call has returned. */
enum syscall_watch {
	WATCH_NOTHING,	  /* it goes back to sleep, and redoes no work */
	WATCH_READ_COUNT, /* the thread's count of reads */
	WATCH_BUFFER_END, /* the last bytes of its buffer */
	WATCH_IMPOSSIBLE, /* it may redo work, and leaves no sign */
};

struct syscall_verdict {
	int64_t result; /* what the call is to return: the same as before, or a code that restarts it */
	enum syscall_watch watch;
	uint64_t buffer_end;
	bool cut_short;		  /* the program will see a difference */
	bool unsafe_to_interrupt; /* it might, if this happened again */
	bool sleeping;		  /* the thread was going to sleep in it, or was asleep */
};

/* For a thread that is stopped on its way out of a call.  Reads its memory and descriptors when it must. */
struct syscall_verdict syscall_judge(pid_t tid, const struct syscall *made, int64_t result);

/* Whether a thread that sleeps in the call can be interrupted with no trace at all. */
bool syscall_restarts_invisibly(const struct syscall *call);

/* Whether such a call has a timeout that stands still while the thread is stopped. */
bool syscall_ends_late(const struct syscall *call);

/* Whether a thread that sleeps in the call gets EINTR if it is woken even for an ignored signal. */
bool syscall_fails_on_any_signal(const struct syscall *call);

/* Whether the call does nothing but wait. */
bool syscall_only_waits(const struct syscall *call);

/* Whether an interrupt could spoil calls like this one, in which the thread now sleeps. */
bool syscall_unsafe_to_interrupt(pid_t tid, const struct syscall *made);

bool syscall_is(const struct syscall *call, const char *name);
