/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The threads and processes of a run, found by the ids that their own memory and calls use. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/table.h"
#include "process/task.h"

/* Waits that say something of whom a thread is serving. */
enum roster_post {
	POST_OTHER,
	POST_ACCEPTING, /* for new connections, and on no old one */
	POST_REAPING,	/* for a child */
};

struct roster_thread {
	pid_t pid, tid;
	char name[TASK_NAME_SIZE];
	enum roster_post post;
	struct roster_process *process; /* NULL until it has joined */

	pid_t inner_tid;
	size_t index; /* among its process's threads */
	uint64_t effort;
	int64_t effort_epoch;
};

struct roster_process {
	pid_t pid, parent;
	char name[TASK_NAME_SIZE];
	uint64_t serial;
	uint64_t start_ticks;
	uint64_t pid_namespace; /* 0 if it is that of /proc */
	uint64_t net_namespace; /* where its sockets were last looked for */
	ARRAY(struct roster_thread *) threads;

	struct roster_thread *busiest[2];
	int64_t ranked_ns;
};

struct roster {
	struct table processes, threads;
	uint64_t serial;
};

/* An entry of `processes`. */
struct roster_entry {
	uint64_t pid;
	struct roster_process *process;
};

void roster_init(struct roster *roster);

/* After all threads have left. */
void roster_deinit(struct roster *roster);

/* The thread, whose `pid` and `tid` are set, stays the caller's.  A process lasts while it has threads. */
void roster_join(struct roster *roster, struct roster_thread *thread);
void roster_leave(struct roster *roster, struct roster_thread *thread);

/* Both take ids as /proc gives them, and may return NULL. */
struct roster_process *roster_process(const struct roster *roster, pid_t pid);
struct roster_thread *roster_thread(const struct roster *roster, pid_t tid);

/* The thread that `viewer` knows by this id, or NULL. */
struct roster_thread *roster_inner_thread(const struct roster *roster, const struct roster_process *viewer,
					  pid_t inner_tid);

bool roster_is_younger(const struct roster_process *a, const struct roster_process *b);

/* The inode of one of the thread's namespaces, such as "ns/net", or 0. */
uint64_t roster_namespace(const struct roster_thread *thread, const char *name);

/* Counts a new sample towards the thread's effort, which fades within seconds. */
void roster_count_sample(struct roster_thread *thread, bool running, int64_t now_ns);

uint64_t roster_effort(const struct roster_thread *thread, int64_t now_ns);

/* The process's only or busiest thread apart from `except`, or NULL. */
struct roster_thread *roster_busiest(struct roster_process *process, const struct roster_thread *except,
				     int64_t now_ns);
