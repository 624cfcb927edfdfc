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
	RESOURCE_FILE, /* anything with a path that is not known to be a RESOURCE_DISK_FILE */
	RESOURCE_PIPE,
	RESOURCE_SOCKET,
	RESOURCE_LISTENER, /* a listening socket, or a UDP server's */
	RESOURCE_MESSAGE_QUEUE,
	RESOURCE_SET,	    /* any of several descriptors with different labels */
	RESOURCE_DISK_FILE, /* a block device, or a regular file with a size (which /proc/kmsg lacks) */
	RESOURCE_INTERPRETER_LOCK, /* the one lock that a thread needs to run a script */
	RESOURCE_MONITOR,
	RESOURCE_RUNTIME_LOCK, /* any other lock of a language runtime or its library */
	RESOURCE_KINDS
};

/*
 * What a socket is doing while a thread waits on it.  A wait on several sockets has the bits of them all.
 * Recordings hold these numbers too.
 */
enum socket_state {
	SOCKET_LISTENING = 1 << 0,  /* for connections, or for a UDP server's requests */
	SOCKET_ACCEPTED = 1 << 1,   /* an incoming connection, with no sign of a request in progress */
	SOCKET_OWES_REPLY = 1 << 2, /* an incoming TCP connection, on which the client sent last */
	SOCKET_CONNECTING = 1 << 3,
	SOCKET_AWAITS_REPLY = 1 << 4, /* an outgoing connection, on which this end sent last */
	SOCKET_ANSWERED = 1 << 5,     /* an outgoing TCP connection, on which the server sent last */
	SOCKET_OUTGOING = 1 << 6,     /* an outgoing connection, and it is not known which end sent last */
	SOCKET_SEND_FULL = 1 << 7,    /* its send buffer is full, whichever end connected */
	SOCKET_OTHER = 1 << 8,	      /* one of a pair, of a rare protocol, or not found */

	/* The states in which it is the other end's turn to do some work. */
	SOCKET_PENDING = SOCKET_CONNECTING | SOCKET_AWAITS_REPLY | SOCKET_SEND_FULL,
};

/* Part of a hash key, so it holds no padding. */
struct resource {
	string_id label; /* for people: "mutex journal_lock" */
	uint32_t kind;

	/*
	 * Tells apart resources with one label within a run, such as the same variable in two processes.
	 * Process-private futex objects, files, file locks and listeners have one.  It is 0 for what comes
	 * and goes under one label (connections, pipes, children, joined threads), for sets and "(others)",
	 * when it is unknown, and past the cap on identities in collect/blame_caps.c.
	 */
	uint64_t identity;

	/* Bits of enum socket_state.  0 if the wait is on no socket, or comes from a file that does not say.
	 */
	uint32_t sockets;

	/*
	 * For a set: the labels of its sockets that are SOCKET_PENDING, in order and each once, such as
	 * "tcp 10.0.0.5:5432, tcp 10.0.0.6:6379".  A long list ends in ", ...".  0 if there are none.
	 * If there are none but it has SOCKET_OWES_REPLY, its outgoing Unix sockets stand here, as a guess.
	 */
	string_id pending;
};

/* How a wait was linked to its blocker.  Recordings hold these numbers too. */
enum blocker_link {
	LINK_UNSTATED, /* there is no blocker, or the profile came from a file that does not say */
	LINK_EXACT,    /* read from the target or the kernel: a lock's owner, an awaited child */
	LINK_INFERRED, /* a guess, such as the busiest thread at the other end of a socket */
};

/* The first word of the kind's labels, such as "mutex".  NULL if its labels start in several ways. */
const char *resource_kind_name(enum resource_kind kind);

/* "connecting", "awaiting a reply" or "send buffer full", if the wait has such a socket; else NULL. */
const char *resource_pending_state(const struct resource *resource);

/*
 * For folded files and older recordings, which have only the label.  It agrees with the kind that waits/
 * sets, unless the label does not show the kind: a disk file, a listener under "tcp (others)", or a
 * rare protocol.
 */
enum resource_kind resource_kind_from_label(const char *label);
