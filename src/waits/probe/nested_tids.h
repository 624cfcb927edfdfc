/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A lock names its owner by the id that the thread has in its own PID namespace.  This gives the sampler
 * thread the id that /proc uses.  It holds nothing for the threads of /proc's own namespace.
 */
#pragma once

#include <sys/types.h>

#include "base/table.h"

struct nested_tids {
	struct table processes, threads;
	uint64_t own_namespace;
	uint32_t live_count; /* of `threads`, when the exited ones were last removed */
};

void nested_tids_init(struct nested_tids *tids);
void nested_tids_deinit(struct nested_tids *tids);

/* Add a process before its threads.  May block. */
void nested_tids_add_process(struct nested_tids *tids, pid_t pid);
void nested_tids_add_thread(struct nested_tids *tids, pid_t pid, pid_t tid);

/* The thread that process `viewer` knows by this id, or 0. */
pid_t nested_tids_translate(const struct nested_tids *tids, pid_t viewer, pid_t inner_tid);
