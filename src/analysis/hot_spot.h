/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The one function that best sums up several stacks: the innermost that has most of their time. */
#pragma once

#include "analysis/key_frames.h"

enum { HOT_SPOT_CALLERS = 3 };

struct hot_spot {
	thread_id thread;
	activity_id activity; /* the heaviest that has the function */
	label_id function;    /* one of its key frames; 0 if none is worth naming */
	label_id
		callers[HOT_SPOT_CALLERS]; /* innermost first, as far as they have most of its time; then 0 */
	int64_t us;			   /* in the function and all that it calls */
};

/*
 * It prefers the program's own functions to its libraries', and passes over wrappers of a wait.  Callers
 * always have names.  `count` must not be 0.
 */
struct hot_spot hot_spot_find(struct query *query, const struct total *totals, size_t count);
