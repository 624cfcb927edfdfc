/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which of a run's processes hold a pipe, a socket or a file open, from scans of their descriptors. */
#pragma once

#include "waits/descriptor.h"
#include "waits/pace.h"
#include "waits/roster.h"

/* One open descriptor.  Only pipes and FIFOs have sides, and one that is open both ways comes twice. */
struct holding {
	struct end end;
	uint64_t path_hash; /* 0 without a path */
	pid_t pid;
	int fd;
};

typedef ARRAY(struct holding) holding_list;

struct holders {
	struct budget *budget;
	const struct roster *roster;
	struct table scans; /* by process */
	struct table index; /* by end */
	int64_t swept_ns, swept_for_ns;
	uint32_t next;
};

void holders_init(struct holders *holders, struct budget *budget, const struct roster *roster);
void holders_deinit(struct holders *holders);

void holders_forget(struct holders *holders, pid_t pid);

/* In both, the thing asked for has been known of since `since_ns`.  Answers last until the next call. */

/* Never NULL. */
const holding_list *holders_of(struct holders *holders, struct end end, int64_t since_ns);

/* What a descriptor with this path leads to, or NULL. */
const struct holding *holders_identify(struct holders *holders, const struct roster_thread *thread, int fd,
				       const char *path, int64_t since_ns);
