/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The thread at the other end of a pipe or a socket.  The kernel knows which processes hold that end, but not
 * which thread will serve it.  So it is always inferred: it is the thread last seen waiting on that end, or
 * else the only one that it can be.
 */
#pragma once

#include "waits/fd_index.h"

struct far_ends {
	struct fd_index *fds;
	struct table endpoints;
	ARRAY(struct endpoint) with_new_waiter; /* their last waiter has changed; the caller empties this */
};

/* On whose behalf a far end is looked for. */
struct far_search {
	struct far_ends *ends;
	struct registry_thread *waiter;
	bool in_set; /* it waits on several descriptors */
};

/* The likeliest blocker at the other ends of a wait's sockets, or of its pipes. */
struct peer_guess {
	struct endpoint endpoint;
	struct registry_thread *thread;
	bool used;
	bool unclear; /* some member has no known thread at its other end */
};

void far_ends_init(struct far_ends *ends, struct fd_index *fds);
void far_ends_deinit(struct far_ends *ends);

int64_t far_ends_first_seen_ns(struct far_ends *ends, struct endpoint endpoint);

/* Records that an endpoint is a connected socket, and the listener that it came from unless that is 0. */
void far_ends_add_connection(struct far_ends *ends, struct endpoint far, uint64_t acceptor);

/* Records that the thread waits on its own end of a pipe or a socket. */
void far_ends_record_waiter(const struct far_search *search, struct endpoint endpoint);

/* NULL if it is unknown. */
struct registry_thread *far_ends_thread(const struct far_search *search, struct endpoint endpoint);

/* Whether the waiter's process has the far end, whose `thread` may be NULL. */
bool far_ends_in_own_process(const struct far_search *search, struct endpoint far,
			     const struct registry_thread *thread);

/*
 * Adds one member to the guess.  A set's blocker is the likeliest of its members' blockers, but only if
 * every member has one.  Members by which the process wakes itself are left out.
 */
void far_ends_guess(const struct far_search *search, struct endpoint far, struct peer_guess *side);
