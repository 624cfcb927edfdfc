/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Resolves waits on descriptors: their labels, and the thread at the other end of a pipe or a socket.  The
 * kernel knows which processes hold that end, but not which thread will serve it.  So the blocker is always
 * inferred: it is the thread last seen waiting on that end, or else the only one that can be.
 */
#pragma once

#include "waits/fd_index.h"
#include "waits/poll_sets.h"
#include "waits/sockets.h"

struct fd_waits {
	struct fd_index *fds;
	struct sockets sockets;
	struct poll_sets sets;
	struct table endpoints;			/* of struct known_endpoint */
	ARRAY(struct endpoint) with_new_waiter; /* their last waiter has changed; the caller empties this */
};

void fd_waits_init(struct fd_waits *waits, struct fd_index *fds);
void fd_waits_deinit(struct fd_waits *waits);

/* For PROBED_DESCRIPTORS and PROBED_EPOLL. */
void fd_waits_resolve(struct fd_waits *waits, const struct thread_wait *wait, struct resolved_wait *resolved);
