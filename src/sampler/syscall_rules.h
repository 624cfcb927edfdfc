/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What an interrupt does to a system call, and how to undo it.  To the kernel an
 * interrupt is a pending signal, which many system calls answer by returning early.
 * tests/targets/canary.c has a probe for each kind.
 */
#pragma once

#include <sys/types.h>

#include "arch/native.h"

/* How to tell from outside that a restarted system call has returned. */
enum syscall_watch {
	WATCH_NOTHING,	  /* no need: it goes back to sleep, and redoes no work */
	WATCH_READ_COUNT, /* the thread's count of reads goes up */
	WATCH_BUFFER_END, /* the last bytes of its buffer change */
	WATCH_IMPOSSIBLE, /* it may redo work, and leaves no sign */
};

struct syscall_verdict {
	enum native_restart restart;
	enum syscall_watch watch;
	uint64_t buffer_end;	  /* for WATCH_BUFFER_END */
	bool cut_short;		  /* the program will see an error or a short count */
	bool unsafe_to_interrupt; /* another interrupt of such a system call might do harm */
	bool sleeping;		  /* the thread was asleep in the system call, or about to be */
};

/* Decides what to do for a thread stopped on its way out of a system call.  May read its memory and /proc. */
struct syscall_verdict syscall_judge(pid_t tid, const struct syscall *made, int64_t result);

/* Whether a thread that sleeps in the system call can be interrupted without the program noticing. */
bool syscall_restarts_invisibly(const struct syscall *call);

/* Whether a restart can end in an error that the system call would not have given. */
bool syscall_restart_can_fail(const struct syscall *call);

/* Whether the system call has a timeout that does not count the time for which the thread is stopped. */
bool syscall_ends_late(const struct syscall *call);

/* Whether a thread that sleeps in the system call gets EINTR if it is woken even for an ignored signal. */
bool syscall_fails_on_any_signal(const struct syscall *call);

/* Whether the system call does nothing but wait. */
bool syscall_only_waits(const struct syscall *call);

/* Whether an interrupt could give a short count to a system call like the one in which the thread sleeps. */
bool syscall_unsafe_to_interrupt(pid_t tid, const struct syscall *made);
