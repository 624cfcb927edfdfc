/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finding new threads and processes, at a cost that follows births and not the number already known. */
#pragma once

#include "sampler/sampler_state.h"

/* At the start of a tick. */
void discovery_watch_births(struct sampler_state *sampler);

/* Once a tick, for what the visits to threads cannot find. */
void discovery_search(struct sampler_state *sampler);

/* For a thread that may have run, and so forked, since it was last looked at. */
void discovery_check_children(struct sampler_state *sampler, struct target_thread *thread);
