/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A language runtime's account of a futex wait: which of its own objects the thread waits on. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "profile/resource.h"

struct runtime_wait {
	enum resource_kind kind;
	char name[128];	 /* follows the kind's word in the label, as in "monitor shop.Cart"; may be "" */
	uint64_t object; /* the same for all who wait on one object of the process, such as its address */
	bool timed;	 /* the wait can end without the owner, so it is no part of a deadlock */
	pid_t owner;	 /* the holder, or the thread to be joined, as its PID namespace numbers it; or 0 */

	/*
	 * NULL, unless the owner can change during the wait.  The sampler thread then calls this at each
	 * tick, with the object's latest wait, whose thread may have gone on by then.  It reads through
	 * `tid`, and returns false if it cannot.  An unknown owner is 0.
	 */
	bool (*read_owner)(struct runtime_wait *wait, pid_t tid, pid_t *owner);
	void *process; /* this and `data` are for read_owner, which may update `data` */
	uint64_t data[6];
};
