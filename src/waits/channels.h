/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Waits on descriptors: their labels, and the thread at the other end of a pipe or
 * a socket.  The kernel knows which processes hold that end, but not which thread
 * will serve it.  That is inferred: the thread last seen waiting on it, or else the busiest.
 */
#pragma once

#include "waits/finding.h"
#include "waits/holders.h"
#include "waits/poll_sets.h"
#include "waits/sockets.h"

struct channels {
	struct holders *holders;
	struct sockets sockets;
	struct poll_sets sets;
	struct table ends;
	ARRAY(struct end) taken_over; /* ends that have a new last waiter; the caller empties this */
};

void channels_init(struct channels *channels, struct holders *holders);
void channels_deinit(struct channels *channels);

/* For WAIT_DESCRIPTORS and WAIT_EPOLL.  A wait that is not `fresh` has been resolved before. */
void channels_resolve(struct channels *channels, const struct roster_thread *thread, const struct wait *wait,
		      int64_t since_ns, bool fresh, struct finding *finding);
