/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What a thread waits on, and how well the thread that it waits for is known.
 *
 * To add a kind of resource: put it at the end of resource_kind, and the first word of its labels in
 * resource.c.  Then have waits/ set it: for a futex-based object, add a matcher to waits/probe/futex.c; for
 * a descriptor, a case to survey_member in waits/fd_waits.c; for any other system call, a prober to
 * waits/probe/probe.c, named by a syscall_object in its row of arch/syscalls.c.  If a wait on it is
 * contention or idleness, say so in analysis/classify.c.  List its number in wprof(5).  For a descriptor to
 * get a blocker too, waits/fd_index.c must be able to tell who else holds it, which it does by inode.
 */
#pragma once

#include <stdint.h>

#include "base/strings.h"

/* Recordings hold these numbers, so new kinds go at the end. */
enum resource_kind {
	RESOURCE_NONE,
	RESOURCE_OTHER, /* it has a label, and none of the kinds below */
	RESOURCE_FUTEX, /* one that is no part of a known kind of object */
	RESOURCE_MUTEX,
	RESOURCE_RWLOCK,
	RESOURCE_STDIO_LOCK,
	RESOURCE_CONDVAR,
	RESOURCE_SEMAPHORE,
	RESOURCE_BARRIER,
	RESOURCE_JOIN,
	RESOURCE_CHILD,
	RESOURCE_FILE_LOCK,
	RESOURCE_FILE, /* anything with a path, FIFOs and devices too */
	RESOURCE_PIPE,
	RESOURCE_SOCKET,
	RESOURCE_LISTENER, /* a listening socket, or a UDP server's */
	RESOURCE_MESSAGE_QUEUE,
	RESOURCE_SET, /* any of several descriptors with different labels */
	RESOURCE_KINDS
};

/* Part of a hash key, so it holds no padding. */
struct resource {
	string_id label; /* for people: "mutex journal_lock" */
	uint32_t kind;

	/*
	 * Tells apart resources with one label within a run, such as the same variable in two processes.
	 * Process-private futex objects, files, file locks and listeners have one.  It is 0 for what comes
	 * and goes under one label (connections, pipes, children, joined threads), for sets and "(others)",
	 * when it is unknown, and past the cap on identities in collect/blame.c.
	 */
	uint64_t identity;
};

/* How a wait was linked to its blocker.  Recordings hold these numbers too. */
enum blocker_link {
	LINK_UNSTATED, /* there is no blocker, or the profile came from a file that does not say */
	LINK_EXACT,    /* read from the target or the kernel: a lock's owner, an awaited child */
	LINK_INFERRED, /* a guess, such as the busiest thread at the other end of a socket */
};

/* The first word of the kind's labels, such as "mutex".  NULL if its labels start in several ways. */
const char *resource_kind_name(enum resource_kind kind);

/*
 * For folded files and older recordings, which have only the label.  It agrees with the kind that waits/
 * sets, unless the label does not show the kind: a listener under "tcp (others)", or a rare protocol.
 */
enum resource_kind resource_kind_from_label(const char *label);
