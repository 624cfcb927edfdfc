/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The one function that best sums up several stacks: the innermost that has most of their time. */
#pragma once

#include "analysis/key_frames.h"

struct hot_spot {
	thread_id thread;
	activity_id activity; /* the heaviest that has the function */
	label_id function;    /* one of its key frames; 0 if none is worth naming */
	label_id caller;      /* 0 unless one caller has most of the function's time */
	int64_t us;	      /* in the function and all that it calls */
};

/*
 * It prefers the program's own functions to its libraries', and passes over wrappers of a wait.  The caller
 * always has a name.  `count` must not be 0.
 */
struct hot_spot hot_spot_find(struct query *query, const struct total *totals, size_t count);
