/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What must be read about a wait while the thread is still in it: the memory that
 * the call points to, and what its descriptors stand for, since both get reused.
 * This runs on the sampling thread, so it makes a few short system calls at most.
 */
#pragma once

#include <stddef.h>

#include "process/snapshot.h"
#include "waits/descriptor.h"
#include "waits/futex.h"

enum {
	PROBE_MAX_LINKS = 4, /* a larger set is left for later */
	PROBE_MAX_DESCRIPTORS = 1024,
};

enum wait_kind {
	WAIT_NOTHING,
	WAIT_FUTEX,
	WAIT_DESCRIPTORS, /* any of `descriptors` */
	WAIT_EPOLL,	  /* the set of the one descriptor */
	WAIT_FILE_LOCK,	  /* on the one descriptor */
	WAIT_CHILD,
	WAIT_SIGCHLD, /* or for another signal */
	WAIT_NAMED,   /* the text is the whole label */
};

/* Locks of flock(2) and of fcntl(2) do not see each other. */
struct lock_range {
	bool is_flock, exclusive;
	int64_t first, last;
};

/* One block of `size` bytes, without pointers. */
struct wait {
	size_t size;
	enum wait_kind kind;
	bool premature; /* the kernel showed no wait channel yet, so a later probe may tell more */
	long call_number;
	uint64_t first_argument;
	union {
		struct futex futex;
		struct lock_range range;
		pid_t child; /* as the waiter's PID namespace numbers it; 0 for any */
	};
	unsigned descriptor_count;
	struct descriptor descriptors[]; /* then the texts */
};

/*
 * NULL if the call has no resource, or if an interrupted thread has left it since.
 * The caller frees the wait.  May block: see process/guard.h.
 */
struct wait *probe_wait(const struct snapshot *snapshot);

/* The label, or the descriptors' links one after another if there are at most PROBE_MAX_LINKS. */
static inline const char *probe_text(const struct wait *wait)
{
	return (const char *)(wait->descriptors + wait->descriptor_count);
}
