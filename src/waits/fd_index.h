/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which sampled processes hold a pipe, a socket or a file open, from scans of their /proc/PID/fd. */
#pragma once

#include "waits/thread_wait.h"

/* One open descriptor.  A pipe or FIFO that is open both ways is listed once for each side. */
struct open_fd {
	struct endpoint endpoint;
	pid_t pid;
	int fd;
	bool on_disk; /* see RESOURCE_DISK_FILE */
};

typedef ARRAY(struct open_fd) open_fd_list;

struct fd_index {
	struct lookup_budget *budget;
	const struct registry *registry;
	struct timeout_thread *scanner;
	struct table scans;		/* by process */
	struct table endpoints;		/* the same open descriptors, by endpoint */
	struct table files;		/* descriptors that were looked up singly */
	int64_t swept_ns, swept_for_ns; /* the time of the last sweep of all processes, and its `since_ns` */
	uint64_t replacements;		/* counts the scans that have been replaced or forgotten */
	uint32_t next;			/* the process at which the next sweep starts */
};

void fd_index_init(struct fd_index *fds, struct lookup_budget *budget, const struct registry *registry);
void fd_index_deinit(struct fd_index *fds); /* all processes must have been forgotten */
void fd_index_forget(struct fd_index *fds, pid_t pid);

/* The descriptors open on an endpoint first seen at `since_ns`.  Never NULL; lasts until the next call. */
const open_fd_list *fd_index_holders(struct fd_index *fds, struct endpoint endpoint, int64_t since_ns);

/* Scans one process ahead of the others, unless it has been scanned since `since_ns`. */
void fd_index_prefer(struct fd_index *fds, const struct registry_process *process, int64_t since_ns);

bool fd_index_has_scanned(const struct fd_index *fds, pid_t pid, int64_t since_ns);

/* The waiter's descriptor if it is a file that still has this path, or NULL.  Lasts until the next call. */
const struct open_fd *fd_index_identify(struct fd_index *fds, const struct thread_wait *wait, int fd,
					const char *path);
