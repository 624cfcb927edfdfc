/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Keeps a process's maps current.  They must be read at the time of the sample,
 * since the process may exec, unload a library or exit right after, but they are
 * costly to read, so cheaper signs decide when.
 */
#pragma once

#include "sampler/sampler_state.h"

/* Whether the process is a 32-bit one on a CPU whose port has no ABI for those, and knows none of their
 * calls. */
bool maps_cache_lacks_abi(const struct target_process *process);

/* Rereads the maps if a thread's new `stat` suggests a change.  True if the process has called exec. */
bool maps_cache_refresh(struct sampler_state *sampler, struct target_thread *thread,
			const struct task_stat *stat);

/* Rereads the maps if a snapshot's PC or SP lies outside them; if `stopped`, only when that is quick. */
void maps_cache_fit(struct sampler_state *sampler, struct target_thread *thread, struct snapshot *snapshot,
		    bool stopped);

/* Has the maps read again before the process's next sample, as far as the budget allows. */
void maps_cache_invalidate(struct target_process *process);
