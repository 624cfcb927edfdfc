/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One tick: which threads to visit, in what order, and for how long. */
#pragma once

#include "sampler/sampler_state.h"

void tick_take(struct sampler_state *sampler, int64_t now_ns);

/* Before the last worker exits: samples the threads that have had no sample, as far as a second allows. */
void tick_finish(struct sampler_state *sampler);

/* After the last worker has exited: reports the last tick, and every thread as gone. */
void tick_report_end(struct sampler_state *sampler, int64_t end_ns);

/* Closes the perf events, which would go on costing their threads while wprof is suspended. */
void tick_pause(struct sampler_state *sampler);
