/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the sampler thread adds to a snapshot: its time, and while the collector thread lags, the identity of
 * each frame's function.  Closures move within milliseconds, and loading node's symbols takes longer.
 */
#pragma once

#include "runtimes/v8/v8_process.h"

/* The operation `copy_from_stack` of unwind/runtime.h. */
void v8_copy_add(void *self, struct snapshot *snapshot);

/* A time at or before which the sample was taken; 0 if the process was not yet known to have V8. */
int64_t v8_copy_time_ns(const struct snapshot *snapshot);

/* Sets the clues that were copied for the closure, if any. */
void v8_copy_add_clues(const struct snapshot *snapshot, const struct v8_layout *layout,
		       struct v8_clues *clues);
