/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Who holds the lock on a file that a thread waits for. */
#pragma once

#include "waits/holders.h"
#include "waits/probe.h"

struct file_lock {
	struct lock_range range;
	struct end file;
	pid_t taker;  /* who took it: perhaps gone, and unknown for a lock of an open file description */
	pid_t holder; /* who has it now: the taker, or a process that shares its descriptor */
	int fd;	      /* the holder's, or -1 */
};

typedef ARRAY(struct file_lock) file_lock_list;

struct file_locks {
	struct holders *holders;
	struct table files;
	file_lock_list everywhere; /* from /proc/locks */
	struct pace everywhere_pace;
};

void file_locks_init(struct file_locks *locks, struct holders *holders);
void file_locks_deinit(struct file_locks *locks);

/* The process that holds what a WAIT_FILE_LOCK that began at `since_ns` asks for, or 0. */
pid_t file_locks_holder(struct file_locks *locks, const struct roster_thread *thread, const struct wait *wait,
			int64_t since_ns);

/* Appends the granted locks in the text (or NULL) of /proc/locks or of an `fdinfo`, and cuts it up. */
void file_locks_parse(char *text, file_lock_list *list);
