/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Adds up several profiles, the parts, in one.  Each part keeps its place by the clock: those of several
 * hosts lie side by side, and the periods of one run join up again.  Time that no part covers is left out.
 *
 *	merge = merge_create(target, timeless);
 *	for each part, by its start:
 *		part = merge_begin_part(merge, start, labels);
 *		fill the part
 *		merge_end_part(merge);
 *	merge_finish(merge);
 */
#pragma once

#include "profile/profile.h"

#define MERGE_GAPS_NOTE "the time between the files is left out, so there are no times of day"
#define MERGE_TIMELESS_NOTE "some of the files have no times, so only the totals of the others are used"
#define MERGE_OVERLAP_NOTE "some of the files cover the same threads at the same time, which counts twice"

/* `timeless`: one of the parts is, and so the sum has to be. */
struct profile_merge *merge_create(struct profile *target, bool timeless);

/* Gives each thread this "KEY=VALUE" too, as run_labels_parse does.  The text must outlast the merge. */
void merge_add_label(struct profile_merge *merge, const char *label);

/* Returns an empty profile, whose spans go to the target.  `labels` are its own, or NULL. */
struct profile *merge_begin_part(struct profile_merge *merge, int64_t start_unix_us, const char *labels);

/* Frees the part.  False if the sum has grown past what a profile can hold, and lacks some time. */
bool merge_end_part(struct profile_merge *merge);

/* Completes the target's summary, and frees the merge. */
void merge_finish(struct profile_merge *merge);
