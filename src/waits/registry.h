/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sampled threads and processes, by the ids that /proc uses and by those of their own PID namespace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/table.h"
#include "process/task.h"

/* Waits that make a thread an unlikely blocker of a pipe or a connection. */
enum server_role {
	SERVER_ROLE_OTHER,
	SERVER_ROLE_ACCEPTING, /* it waits for new connections, and on no established one */
	SERVER_ROLE_REAPING,   /* it waits for a child */
};

struct registry_thread {
	pid_t pid, tid;
	struct waiter *waiter; /* the node of the wait-for graph that holds this */
	char name[TASK_NAME_SIZE];
	enum server_role role;
	struct registry_process *process; /* NULL until it has been added */

	/* Its last sample: */
	bool running;
	int64_t sampled_ns;
	uint64_t timeslices;

	pid_t inner_tid; /* in its own PID namespace, if that is a nested one */
	size_t index;	 /* among its process's threads */
	uint64_t busy_score;
	int64_t score_epoch; /* when the score was last updated, counted in half-lives */
};

struct registry_process {
	pid_t pid, parent;
	char name[TASK_NAME_SIZE];
	uint64_t serial;
	uint64_t start_ticks;
	uint64_t pid_namespace; /* 0 if it is the namespace of /proc */
	uint64_t net_namespace; /* where its sockets were last looked for */
	ARRAY(struct registry_thread *) threads;

	struct registry_thread *busiest; /* as of `ranked_ns` */
	int64_t ranked_ns;
};

struct registry {
	struct table processes, threads;
	uint64_t serial;
};

/* An entry of `processes`. */
struct registry_pid_entry {
	uint64_t pid;
	struct registry_process *process;
};

void registry_init(struct registry *registry);

/* All threads must have been removed. */
void registry_deinit(struct registry *registry);

/* The thread has its `pid` and `tid` set, and stays the caller's.  A process lasts while it has threads. */
void registry_add(struct registry *registry, struct registry_thread *thread);
void registry_remove(struct registry *registry, struct registry_thread *thread);

/* These two take ids as /proc gives them, and may return NULL. */
struct registry_process *registry_find_process(const struct registry *registry, pid_t pid);
struct registry_thread *registry_find_thread(const struct registry *registry, pid_t tid);

/* The thread that `viewer` knows by this id, or NULL. */
struct registry_thread *registry_inner_thread(const struct registry *registry,
					      const struct registry_process *viewer, pid_t inner_tid);

bool registry_is_younger(const struct registry_process *a, const struct registry_process *b);

/* Adds a new sample to the thread's busy score, which halves every second. */
void registry_count_sample(struct registry_thread *thread, bool running, int64_t now_ns);

uint64_t registry_busy_score(const struct registry_thread *thread, int64_t now_ns);

/* Whether the last sample of each of its threads is older than this, and found it asleep. */
bool registry_has_slept_since(const struct registry_process *process, int64_t time_ns);

/* The process's one thread, leaving out `except` and those that only accept; NULL if it has more or none. */
struct registry_thread *registry_sole_worker(const struct registry_process *process,
					     const struct registry_thread *except);

struct registry_thread *registry_busiest(struct registry_process *process, int64_t now_ns);
