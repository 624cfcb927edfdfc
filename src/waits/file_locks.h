/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the process that holds the file lock that a thread waits for. */
#pragma once

#include "waits/fd_index.h"

struct file_lock {
	struct lock_range range;
	struct endpoint file;
	pid_t taker;  /* who took it, and may have exited; unknown for an open file description lock */
	pid_t holder; /* who has it now: the taker, or a process that shares its descriptor */
	int fd;	      /* the holder's, or -1 */
};

typedef ARRAY(struct file_lock) file_lock_list;

struct file_locks {
	struct fd_index *fds;
	struct table files;
	file_lock_list system_wide; /* all locks, from /proc/locks */
	struct rate_limit system_wide_limit;
};

struct lock_holder {
	pid_t pid;		   /* 0 if unknown */
	int64_t first_ns, read_ns; /* when it was first and last seen to hold the lock */
	bool took_over;		   /* the reading before the first had other holders */
};

void file_locks_init(struct file_locks *locks, struct fd_index *fds);
void file_locks_deinit(struct file_locks *locks);

/* The process that keeps `waiter` from the range that it has wanted since `since_ns`. */
struct lock_holder file_locks_holder(struct file_locks *locks, struct open_fd waiter,
				     const struct lock_range *wanted, int64_t since_ns);

/* Appends the granted locks in /proc/locks or an `fdinfo`.  Overwrites the text, which may be NULL. */
void file_locks_parse(char *text, file_lock_list *list);
