/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The members of epoll sets, and of poll and select sets that are too large to be probed. */
#pragma once

#include "waits/thread_wait.h"

enum { POLL_SET_MAX_MEMBERS = 16384 };

struct poll_member {
	struct descriptor descriptor;
	uint64_t inode; /* as an epoll's `fdinfo` gives it from Linux 4.13; else 0 */
	char *symlink;	/* as descriptor_read_symlink gives it */
	bool active;	/* for the caller: its state is worth asking for at each wait */
};

typedef ARRAY(struct poll_member) poll_member_list;

struct poll_set {
	poll_member_list members;
	struct rate_limit limit;

	/* The caller's cached results.  Reading the members again frees the texts and sets them to NULL. */
	char *label, *pending;
	enum resource_kind kind;
	unsigned quiet_sockets, active_sockets; /* the states of the two kinds of member */
	struct endpoint peer, pending_peer;
	size_t active_count;
	struct rate_limit active_limit;
};

struct poll_sets {
	struct lookup_budget *budget;
	struct table sets;
};

void poll_sets_init(struct poll_sets *sets, struct lookup_budget *budget);
void poll_sets_deinit(struct poll_sets *sets);

/*
 * The set that a wait is on.  If it was last read before the wait began, it is read again where the rate
 * limit allows.  Lasts until the next call.
 */
struct poll_set *poll_sets_get(struct poll_sets *sets, const struct thread_wait *wait);

/* Appends the members in an epoll's `fdinfo`, without their symlinks.  Accepts NULL. */
void poll_sets_parse_epoll(const char *text, poll_member_list *list);
