/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Stopping and releasing threads with ptrace; arch/native.h reads their registers.  A thread is traced
 * only from tracer_interrupt to tracer_release, and by the calling thread alone, whose exit also releases it.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "arch/native.h"

enum tracer_event_kind {
	TRACER_INTERRUPTED,
	TRACER_SIGNALLED,     /* stopped on its way to take a signal, which tracer_release passes on */
	TRACER_GROUP_STOPPED, /* by job control; it stays stopped when released */
	TRACER_EXITED,	      /* and handed over to its parent, or reaped if that is wprof */
};

struct tracer_event {
	enum tracer_event_kind kind;
	pid_t tid;
	int signal; /* of TRACER_SIGNALLED */
	int status; /* of an exit, as wait gives it */
};

enum tracer_poll { TRACER_EVENT, TRACER_NOT_YET, TRACER_NOT_TRACED };

enum tracer_start {
	TRACER_STARTED,
	TRACER_REFUSED,	 /* see errno */
	TRACER_ORPHANED, /* traced under a new id after an exec; only the caller's exit detaches it */
};

/* Asks a thread to stop, and does not wait for that. */
enum tracer_start tracer_interrupt(pid_t tid);

/* Repeats the request: an exec can discard it, and leave the thread traced but running. */
void tracer_interrupt_again(pid_t tid);

/* Whether the calling thread traces any thread.  One that has exited counts until it is reaped. */
bool tracer_has_tracees(void);

/* Whether the kernel is new enough for tracer_poll. */
bool tracer_works(void);

/* The event of one thread or, with a `tid` of 0, of any.  A stop is reported again until it is released. */
enum tracer_poll tracer_poll(pid_t tid, struct tracer_event *event);

/* Collects the exit, if any, of a thread that another of wprof's threads traces. */
enum tracer_poll tracer_reap(pid_t tid);

/* Polling can reap the command that wprof launched, so its wait status is saved: -1 until it exits. */
void tracer_set_command(pid_t pid);
int tracer_command_status(void);

/* Sleeps until there may be an event or tracer_wake is called.  False if the deadline comes first. */
bool tracer_wait(int64_t deadline_ns, bool for_stop);
void tracer_wake(pthread_t thread);

/* Turns off the SIGCHLD for stops, which is slow and wakes signalfds, until a tracer_wait `for_stop`. */
void tracer_mute(void);

/* Reads the code that ends at a stopped thread's PC.  False if the thread has been killed. */
bool tracer_get_insn(pid_t tid, uint64_t pc, struct syscall_insn *insn);

/* Detaches from a stopped thread, and passes on the signal that it was about to take. */
void tracer_release(const struct tracer_event *event);
