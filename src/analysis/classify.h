/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Gives each activity one class.  This is the only code that decides what kind of wait a wait is:
 * its colour (category.h) and whether it can be idle (idleness.h) both follow from the class.
 * Use query_class, which caches the answers.
 */
#pragma once

#include "profile/profile.h"

enum activity_class {
	CLASS_RUNNING,
	CLASS_CPU_WAIT,

	/* Waits that hold up work, wherever they happen: */
	CLASS_LOCK,
	CLASS_BLOCKING_IO, /* a disk, a write, a connect, a page fault */
	CLASS_SUSPENDED,   /* a stop signal, a full channel, a sleep between attempts at a lock */
	CLASS_REPLY,	   /* a socket on which it is the other end's turn */

	CLASS_CHILD, /* for a process or a thread to end */

	/* Waits for work, wherever they happen: */
	CLASS_LISTEN, /* for a new connection, or for the next request on an accepted one */
	CLASS_SIGNAL,

	/* Waits that are idle or not depending on where the thread is: */
	CLASS_INPUT, /* other data, which may be a reply or the next request */
	CLASS_EVENT, /* a condition variable, a semaphore, a channel */
	CLASS_TIMER,
	CLASS_COUNT
};

enum activity_class classify_activity(const struct profile *profile, const struct activity *activity);

/*
 * A program may build its locks on a poll, or on a semaphore or a condition variable of each thread's own.
 * For such a wait, the function that takes the lock; else 0.
 */
string_id classify_built_lock(const struct profile *profile, const struct activity *activity);

/* Whether it is a futex wait that nothing explains, as in a stripped program.  Its class is CLASS_LOCK. */
bool classify_is_bare_futex(const struct profile *profile, const struct activity *activity);

/* Whether it is a wait for any of several things: a poll, or a task's wait on channels. */
bool classify_is_poll(const struct profile *profile, const struct activity *activity);

/* Whether it is one socket, and not known to be one of a pair, by which a program often wakes itself. */
static inline bool classify_is_connection(const struct resource *resource)
{
	return resource->kind == RESOURCE_SOCKET && resource->sockets != SOCKET_OTHER;
}

/* Whether the resource is a lock, which has an owner. */
bool classify_resource_is_lock(enum resource_kind kind);

/* Whether it is a nameless futex, semaphore or condition variable.  Often each thread has its own. */
bool classify_resource_is_private(const struct profile *profile, const struct resource *resource);
