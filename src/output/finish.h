/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How the wait for an output at the end of a run is cut short, and how it turns out. */
#pragma once

#include <stdint.h>

struct interrupt_source {
	/* Returns when the user last asked wprof to end, by clock_now_ns, or 0.  May be NULL. */
	int64_t (*latest_ns)(void *context);
	void *context;
};

enum sink_outcome { SINK_WRITTEN, SINK_FAILED, SINK_ABANDONED };
