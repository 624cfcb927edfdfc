/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sampling a runnable thread through a perf event, which is opened when the thread first needs it. */
#pragma once

#include "sampler/sampler_state.h"

/* Finds out whether perf events are allowed.  Fails if the mode requires them and they are not. */
bool perf_sampling_init(struct sampler_state *sampler, struct error *error);

/* Reports the newest sample of the thread's event.  False if no event could be opened. */
bool perf_sampling_sample(struct sampler_state *sampler, struct target_thread *thread,
			  struct sample_timing timing);

/* Closes the thread's event, if it has one, with any samples still in it. */
void perf_sampling_close(struct sampler_state *sampler, struct target_thread *thread);

/* Closes the event of a thread that has gone, after reporting a stack that was promised from it. */
void perf_sampling_finish(struct sampler_state *sampler, struct target_thread *thread);
