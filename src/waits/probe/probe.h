/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Reads what must be read while a thread is still in its wait, because it gets reused afterwards: the
 * memory that the system call points to, and what its descriptors refer to.  Like all of this folder, it
 * runs on the sampler thread, so it makes a few short system calls at most and keeps to process/guard.h.
 */
#pragma once

#include <stddef.h>

#include "process/snapshot.h"
#include "waits/probe/descriptor.h"
#include "waits/probe/futex.h"

enum {
	PROBE_MAX_SYMLINKS = 4, /* a larger set is left to poll_sets.h */
	PROBE_MAX_DESCRIPTORS = 1024,
};

enum probed_kind {
	PROBED_NOTHING,
	PROBED_FUTEX,
	PROBED_DESCRIPTORS, /* any of `descriptors` */
	PROBED_EPOLL,	    /* the one descriptor is an epoll */
	PROBED_FILE_LOCK,   /* for `range` of the one descriptor */
	PROBED_CHILD,
	PROBED_SIGCHLD, /* for any signal, and SIGCHLD is not blocked */
	PROBED_NAMED,	/* the text is the whole label */
};

/* Locks of flock(2) and of fcntl(2) do not see each other. */
struct lock_range {
	bool is_flock, exclusive;
	int64_t first, last;
};

struct awaited_child {
	pid_t named; /* as the waiter's PID namespace numbers it; 0 for any */

	/* For any child, if the kernel lists the waiting thread's: */
	pid_t youngest; /* as /proc numbers it */
	bool several;
	bool vforked; /* the wait is for the youngest */
};

/* One block of `size` bytes, without pointers, so that it can be copied to the collector thread. */
struct probed_wait {
	size_t size;
	enum probed_kind kind;
	bool premature;		  /* the kernel showed no wait channel yet, so a later probe may tell more */
	bool connecting, writing; /* it is in connect, or in a call that only writes to its descriptor */
	bool truncated;		  /* it is on more descriptors than were read */
	long syscall_number;
	uint64_t first_argument;
	union {
		struct futex futex;
		struct lock_range range;
		struct awaited_child child;
		enum resource_kind named_kind;
	};
	unsigned descriptor_count;
	struct descriptor descriptors[]; /* followed by the texts: see probe_text */
};

/*
 * NULL if the system call has no resource, or if an interrupted thread has left it since.  The caller frees
 * the result.  May block.
 */
struct probed_wait *probe_wait(const struct snapshot *snapshot);

/*
 * A PROBED_NAMED's label, or else the descriptors' symlinks in a row if there are at most
 * PROBE_MAX_SYMLINKS.
 */
static inline const char *probe_text(const struct probed_wait *wait)
{
	return (const char *)(wait->descriptors + wait->descriptor_count);
}
