/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The processes and threads being watched: adding them, finding them and letting them go. */
#pragma once

#include "sampler/sampler_state.h"

/* The entries of the capture's two tables. */
struct target_thread_entry {
	pid_t tid;
	struct target_thread *thread;
};

struct target_process_entry {
	pid_t pid;
	struct target_process *process;
};

void target_set_init(struct sampler_state *sampler);

/* Reports everything as gone at that time. */
void target_set_clear(struct sampler_state *sampler, int64_t end_ns);
void target_set_deinit(struct sampler_state *sampler);

struct target_thread *target_set_find_thread(const struct sampler_state *sampler, pid_t tid);
struct target_process *target_set_find_process(const struct sampler_state *sampler, pid_t pid);

static inline struct target_thread *target_set_thread_at(const struct sampler_state *sampler, uint32_t index)
{
	return ((struct target_thread_entry *)table_at(&sampler->threads, index))->thread;
}

static inline struct target_process *target_set_process_at(const struct sampler_state *sampler,
							   uint32_t index)
{
	return ((struct target_process_entry *)table_at(&sampler->processes, index))->process;
}

/* Its threads come as fresh.  Passes over a process that is known, dead, a kernel thread or wprof itself. */
void target_set_add_process(struct sampler_state *sampler, pid_t pid);

/* The same for one that the user named.  Sampling ends with the last of these. */
void target_set_add_target(struct sampler_state *sampler, pid_t pid);

/* Adds the threads that a process has gained. */
void target_set_list_threads(struct sampler_state *sampler, struct target_process *process);

/* Frees the subject.  Its process stays until target_set_prune. */
void target_set_drop(struct sampler_state *sampler, struct target_thread *thread, int64_t end_ns);

/* After threads have gone: looks for their successors, and lets go of the processes that have none. */
void target_set_prune(struct sampler_state *sampler);

void target_set_move(struct sampler_state *sampler, struct target_thread *thread, enum scan_tier tier);

/* Reports the process's names if they have changed.  `tid` is a live thread of it. */
void target_set_check_names(struct sampler_state *sampler, struct target_process *process, pid_t tid,
			    bool surely);
