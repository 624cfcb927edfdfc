/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The processes and threads being watched: adding them, keeping their names current, and removing them. */
#pragma once

#include "sampler/sampler_state.h"

void target_set_init(struct sampler_state *sampler);
void target_set_deinit(struct sampler_state *sampler);

/*
 * Adds a process and its threads, unless it is known, dead, a kernel thread or wprof itself.
 * A root is a process that the user named: sampling ends when the last root has gone.
 */
void target_set_add_process(struct sampler_state *sampler, pid_t pid, bool is_root);

/* Adds the threads that a process has gained. */
void target_set_list_threads(struct sampler_state *sampler, struct target_process *process);

/* Adds those that were left out to stay within the budget. */
void target_set_list_all(struct sampler_state *sampler);

/* Reports the process's names if they have changed.  `tid` is a live thread of it. */
void target_set_check_names(struct sampler_state *sampler, struct target_process *process, pid_t tid,
			    bool new_program);

/* Moves a thread to the end of a tier's list, also if it is in that tier already. */
void target_set_move(struct sampler_state *sampler, struct target_thread *thread, enum scan_tier tier);
void target_set_move_to_front(struct sampler_state *sampler, struct target_thread *thread);

/* Reports a thread as gone, and frees it.  Its process stays until target_set_prune. */
void target_set_drop(struct sampler_state *sampler, struct target_thread *thread, int64_t end_ns);

/* After threads have gone: looks for their successors, and removes the processes that have none. */
void target_set_prune(struct sampler_state *sampler);

/* Reports every thread and process as gone, at the time of the current tick. */
void target_set_clear(struct sampler_state *sampler);
