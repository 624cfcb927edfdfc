/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Time by function: self and total for each label.
 *
 * Self time goes to path_self, whether the thread ran or waited.  Total time goes to each of a
 * path's own frames, once however often it recurs.  Waiting is all that is not running.
 */
#pragma once

#include "profile/lens.h"

struct function {
	label_id label;
	frame_id frame; /* one of those with this label; 0 for a group that has time but no frames */
	int64_t self_us, self_running_us;
	int64_t total_us, total_running_us;
	label_id main_wait; /* the "[wait:...]" that has most of its total time; 0 if it only ran */
	int64_t main_wait_us;
};

enum function_order { FUNCTIONS_BY_SELF, FUNCTIONS_BY_TOTAL, FUNCTIONS_UNSORTED };

struct functions *functions_create(struct lens *lens);

/* Accepts NULL. */
void functions_destroy(struct functions *functions);

/* Adds a row, if the lens keeps it and it has any time. */
void functions_add(struct functions *functions, thread_id thread, activity_id activity, int64_t us);

/* functions_add for each of the profile's totals. */
void functions_add_totals(struct functions *functions);

/* Adds any run of steps, at least one.  The last gets the self time.  `wait` is 0 for running time, else any
 * id. */
void functions_add_steps(struct functions *functions, const struct step *steps, size_t count, label_id wait,
			 int64_t us);

/* The time of all rows added, which is the sum of the self times. */
int64_t functions_total_us(const struct functions *functions);

/* An array of `*count`, heaviest first, that the caller may sort anew.  It lasts until the next call. */
struct function *functions_list(struct functions *functions, enum function_order order, size_t *count);
