/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * One thread tells another that something is done.  Unlike sem_timedwait, the wait times out by
 * CLOCK_MONOTONIC; sem_clockwait would need glibc 2.30.  A zeroed completion is ready for use.
 */
#pragma once

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define COMPLETION_NO_DEADLINE INT64_MAX

struct completion {
	atomic_uint posted;
};

static inline void completion_post(struct completion *completion)
{
	atomic_store(&completion->posted, 1);
	syscall(SYS_futex, &completion->posted, FUTEX_WAKE_PRIVATE, 1);
}

/* Waits for a post, and uses it up.  False if clock_now_ns reaches the deadline first. */
static inline bool completion_wait(struct completion *completion, int64_t deadline_ns)
{
	struct timespec deadline = clock_timespec(deadline_ns);

	while (!atomic_exchange(&completion->posted, 0))
		if (syscall(SYS_futex, &completion->posted, FUTEX_WAIT_BITSET_PRIVATE, 0,
			    deadline_ns == COMPLETION_NO_DEADLINE ? NULL : &deadline, NULL,
			    FUTEX_BITSET_MATCH_ANY) &&
		    errno == ETIMEDOUT)
			return false;
	return true;
}
