/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Makes long sleepers nearly free.  A process's CPU clock is the sum of its threads' run
 * times, the very figures that schedstat shows.  So if the hot threads, which are visited
 * anyway, explain all of its advance, no cold thread has run.  If they do not, the cold threads
 * are swept: visited one by one until the rest is found (truth.sh's notices_waking).
 */
#pragma once

#include "sampler/sampler_state.h"

/* Call it before the hot threads are visited, so that no clock is ahead of what they show. */
void idle_read_clocks(struct sampler_state *sampler);

/* After the hot threads are visited: begins or ends the sweep of each process whose clock was read. */
void idle_compare_clocks(struct sampler_state *sampler);

/* The cold thread to visit next in a process's sweep, or NULL.  After the visit, call idle_sweep_advance. */
struct target_thread *idle_sweep_next(struct sampler_state *sampler, struct target_process *process);
void idle_sweep_advance(struct target_process *process);

/* Whether a sweep is under way for a cold thread that is known to have run. */
bool idle_sweep_is_urgent(const struct target_process *process);

/* Makes a hot thread cold if it has slept for long enough. */
void idle_consider(struct sampler_state *sampler, struct target_thread *thread);

/* For a thread whose times have just been read for the first time. */
void idle_note_new_thread(const struct target_thread *thread);

/* For a cold thread that turns out to have run for `ran_ns`: makes it hot, and narrows down when it woke. */
void idle_date_waking(struct sampler_state *sampler, struct target_thread *thread, int64_t ran_ns,
		      struct sample_timing *timing);
