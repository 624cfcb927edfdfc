/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The processes and threads being watched: adding them, finding them and letting them go. */
#pragma once

#include "sampler/capture.h"

/* The entries of the capture's two tables. */
struct subject_entry {
	pid_t tid;
	struct subject *subject;
};

struct process_entry {
	pid_t pid;
	struct process *process;
};

void watchlist_init(struct capture *capture);

/* Reports everything as gone at that time. */
void watchlist_clear(struct capture *capture, int64_t end_ns);
void watchlist_deinit(struct capture *capture);

struct subject *watchlist_find_subject(const struct capture *capture, pid_t tid);
struct process *watchlist_find_process(const struct capture *capture, pid_t pid);

static inline struct subject *watchlist_subject_at(const struct capture *capture, uint32_t index)
{
	return ((struct subject_entry *)table_at(&capture->subjects, index))->subject;
}

static inline struct process *watchlist_process_at(const struct capture *capture, uint32_t index)
{
	return ((struct process_entry *)table_at(&capture->processes, index))->process;
}

/* Its threads come as fresh.  Passes over a process that is known, dead, a kernel thread or wprof itself. */
void watchlist_add_process(struct capture *capture, pid_t pid);

/* The same for one that the user named.  Sampling ends with the last of these. */
void watchlist_add_target(struct capture *capture, pid_t pid);

/* Adds the threads that a process has gained. */
void watchlist_list_threads(struct capture *capture, struct process *process);

/* Frees the subject.  Its process stays until watchlist_prune. */
void watchlist_drop(struct capture *capture, struct subject *subject, int64_t end_ns);

/* After threads have gone: looks for their successors, and lets go of the processes that have none. */
void watchlist_prune(struct capture *capture);

void watchlist_set_heat(struct capture *capture, struct subject *subject, enum heat heat);

/* Reports the process's names if they have changed.  `tid` is a live thread of it. */
void watchlist_check_names(struct capture *capture, struct process *process, pid_t tid, bool surely);
