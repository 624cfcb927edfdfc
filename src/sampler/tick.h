/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One tick: which threads to visit, in what order, and for how long. */
#pragma once

#include "sampler/sampler_state.h"

void tick_init(struct sampler_state *sampler);
void tick_take(struct sampler_state *sampler, int64_t now_ns);

/* Before the end: gives a sample to the threads that have had none, as far as a short time allows. */
void tick_finish(struct sampler_state *sampler);

/* Reports that a tick begins, and so that the one before is complete. */
void tick_report(struct sampler_state *sampler, int64_t now_ns, void *probe_data, bool last);
