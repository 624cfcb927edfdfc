/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Makes long sleepers nearly free.  A process's CPU clock is the sum of its threads'
 * run times, the very figures that schedstat shows.  So if the threads that are
 * visited anyway explain all of its advance, no other thread has run.  If they do
 * not, the cold threads are swept until the rest is found.
 */
#pragma once

#include "sampler/sampler_state.h"

/* Before the hot threads are visited, so that the clock is never ahead of what they show. */
void idle_read_clocks(struct sampler_state *sampler);

/* After they are. */
void idle_sweep(struct sampler_state *sampler);

/* Makes a hot thread cold if it has slept for long enough. */
void idle_consider(struct sampler_state *sampler, struct target_thread *thread);

/* For a cold thread that turns out to have run for `ran_ns`: makes it hot, and narrows down when it woke. */
void idle_date_waking(struct sampler_state *sampler, struct target_thread *thread, int64_t ran_ns,
		      struct sample_timing *timing);
