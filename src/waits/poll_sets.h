/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The members of epoll sets, and of poll and select sets that are too large to be probed. */
#pragma once

#include "waits/pace.h"
#include "waits/probe.h"
#include "waits/roster.h"

enum { POLL_SET_MAX_MEMBERS = 16384 };

typedef ARRAY(struct descriptor) descriptor_list;

struct poll_member {
	struct descriptor descriptor;
	char *link; /* as descriptor_read_link gives it */
};

struct poll_set {
	ARRAY(struct poll_member) members;
	struct pace pace;

	/* What the caller made of the members.  Each reading frees the label and leaves it NULL. */
	char *label;
	struct end far_end;
};

struct poll_sets {
	struct budget *budget;
	struct table sets;
};

void poll_sets_init(struct poll_sets *sets, struct budget *budget);
void poll_sets_deinit(struct poll_sets *sets);

/*
 * The set that a wait is on, as it was last read.  A set that is not as new as `since_ns` is read again
 * if that can be afforded.  Lasts until the next call.
 */
struct poll_set *poll_sets_get(struct poll_sets *sets, const struct roster_thread *thread,
			       const struct wait *wait, int64_t since_ns);

/* Appends the descriptors in an epoll's `fdinfo` that can end a wait.  Accepts NULL. */
void poll_sets_parse_epoll(const char *text, descriptor_list *list);
