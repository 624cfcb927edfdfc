/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * --gain: by how much throughput would rise if one function or wait took less time.  It is an estimate from
 * the wakes that were traced, for the load that there was, and holds only for threads that go as fast as
 * their own work allows.
 */
#pragma once

#include "analysis/wording.h"

/* A gain above this may not be reached: a wait that the trace does not have may become the limit first. */
enum { GAIN_CEILING_PERCENT = 30 };

struct gain {
	label_id function, wait;       /* `wait` is 0 for running */
	int low_percent, high_percent; /* they always differ */
	int path_percent;	       /* its share of the critical path */
	int work_percent; /* its share of the running and the sleeps of the threads that take part */
};

struct gains {
	ARRAY(struct gain) list; /* best first; it includes hot costs that are worth nothing */
	const char *progress;	 /* the threads whose speed it is about; NULL if there are none */
	const char *refusal;	 /* in place of the list: why the model does not hold; or NULL */
	int64_t traced_us;
};

/* Takes its percentage and its threads from the query's options.  The texts are the wording's. */
void gains_init(struct gains *gains, const struct breakdown *breakdown, struct wording *wording);
void gains_deinit(struct gains *gains);
