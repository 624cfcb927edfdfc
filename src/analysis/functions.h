/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Time by function: self and total for each label.
 *
 * Self time goes to path_self, whether the thread ran or waited.  Total time goes to each of a
 * path's own frames, once however often it recurs.  Waiting is all that is not running.
 */
#pragma once

#include "analysis/query.h"

struct function {
	label_id label;
	frame_id frame; /* one of the frames with this label; 0 for a group without frames */
	int64_t self_us, self_running_us;
	int64_t total_us, total_running_us;
	label_id main_wait; /* the "[wait:...]" that has most of its total time; 0 if it only ran */
	int64_t main_wait_us;

	/* Private to functions.c: */
	uint32_t last_row; /* the latest row in its total, so that recursion counts once */
	label_id wait; /* while successive rows have one wait, their time is summed here, to save look-ups */
	int64_t wait_us;
};

typedef ARRAY(struct function) function_list;

struct functions *functions_create(struct query *query);

/* Accepts NULL. */
void functions_destroy(struct functions *functions);

/* Adds a row, if the query keeps it and it has any time. */
void functions_add(struct functions *functions, thread_id thread, activity_id activity, int64_t us);

/* Adds a path's frames as far as `self`, which gets the self time.  `wait` is any id, but 0 for running. */
void functions_add_path(struct functions *functions, const struct path *path, const struct path_step *self,
			label_id wait, int64_t us);

/* In no order.  The list lasts until the next row is added. */
const function_list *functions_list(struct functions *functions);
