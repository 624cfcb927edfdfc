/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finding new threads and processes, at a cost that follows births and not the number already known. */
#pragma once

#include "sampler/sampler_state.h"

/* Call it at the start of a tick: finds out whether any thread can have been born since the last. */
void discovery_watch_births(struct sampler_state *sampler);

/* Searches for what the visits to threads cannot find: orphans, members of the cgroup, and names. */
void discovery_search(struct sampler_state *sampler);

/* Adds the threads and children that a thread may have created since its last visit. */
void discovery_check_children(struct sampler_state *sampler, struct target_thread *thread);
