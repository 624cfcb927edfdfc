/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a thread waits on, and how well the thread that it waits for is known. */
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
	RESOURCE_FILE,
	RESOURCE_PIPE,
	RESOURCE_SOCKET,
	RESOURCE_LISTENER,
	RESOURCE_MESSAGE_QUEUE,
	RESOURCE_SET, /* any of several descriptors with different labels */
	RESOURCE_KINDS
};

/* Part of a hash key, so it holds no padding. */
struct resource {
	string_id label; /* for people: "mutex journal_lock" */
	uint32_t kind;

	/*
	 * Tells apart two resources with one label, such as the same variable in two processes.
	 * 0 if it is unknown, or if the label stands for many resources.
	 */
	uint64_t identity;
};

/* How a wait was linked to its blocker.  Recordings hold these numbers too. */
enum blocker_link {
	LINK_UNSTATED, /* there is no blocker, or the profile came from a file that does not say */
	LINK_EXACT,    /* read from the target or the kernel: a lock's owner, an awaited child */
	LINK_INFERRED, /* a guess, such as the busiest thread at the other end of a socket */
};

/* For folded files and older recordings, which have only the label. */
enum resource_kind resource_kind_from_label(const char *label);
