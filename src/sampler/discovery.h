/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finding new threads and processes, at a cost that follows births and not the number already known. */
#pragma once

#include "sampler/sampler_state.h"

void discovery_begin_tick(struct sampler_state *sampler);

/*
 * Finds out whether any thread can have been born since the last call.  Call it when a thread is found to
 * have run or gone: while none has, no target can have gained a thread or a child.
 */
void discovery_watch_births(struct sampler_state *sampler);

/* Searches for what the visits to threads cannot find: orphans, members of the cgroup, and names. */
void discovery_search(struct sampler_state *sampler);

/* Adds the threads and children that a thread may have created since its last visit. */
void discovery_check_children(struct sampler_state *sampler, struct target_thread *thread);
