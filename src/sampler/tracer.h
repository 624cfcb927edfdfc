/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * All of wprof's use of ptrace.  A thread is traced only from tracer_interrupt to
 * tracer_release, and by the calling thread alone, whose exit also releases it.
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
	int signal; /* to pass on */
	int status; /* of an exit, as wait gives it */
};

enum tracer_poll { TRACER_EVENT, TRACER_NOT_YET, TRACER_NOT_TRACED };

enum tracer_start {
	TRACER_STARTED,
	TRACER_REFUSED,	 /* see errno */
	TRACER_ORPHANED, /* traced, but under another id after an exec: only this thread's exit lets it go */
};

/* Asks a thread to stop, and does not wait for that. */
enum tracer_start tracer_interrupt(pid_t tid);

/* An exec can discard an interrupt, and leave the thread traced. */
void tracer_interrupt_again(pid_t tid);

bool tracer_works(void);

/* The event of one thread or, with a `tid` of 0, of any.  A stop is reported again until it is released. */
enum tracer_poll tracer_poll(pid_t tid, struct tracer_event *event);

/* The same, for the exit alone of a thread that another of wprof's threads traces. */
enum tracer_poll tracer_reap(pid_t tid);

/* Reaping wprof's own child takes its wait status, so that is kept.  It is -1 until then. */
void tracer_set_command(pid_t pid);
int tracer_command_status(void);

/* Sleeps until there may be an event, another thread calls tracer_wake, or the time comes: then false. */
bool tracer_wait(int64_t deadline_ns, bool for_stop);
void tracer_wake(pthread_t thread);

/* Until the next wait for a stop, stops send no SIGCHLD, which takes time and wakes any signalfd. */
void tracer_mute(void);

/* These fail only if the thread has been killed. */
bool tracer_get_registers(pid_t tid, native_registers *registers);
bool tracer_get_insn(pid_t tid, uint64_t pc, struct syscall_insn *site);

/* The only write that wprof ever makes to a target. */
bool tracer_set_result(pid_t tid, int64_t result);

void tracer_release(const struct tracer_event *event);
