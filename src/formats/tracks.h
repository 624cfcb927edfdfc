/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A flat tree's time as one sequence for each thread, for viewers that draw each thread separately. */
#pragma once

#include "formats/flat_tree.h"

struct track_piece {
	const struct flat_tree_row *row;
	int64_t start_us, length_us;
};

struct track {
	const struct thread *thread; /* under its last names */
	char *name; /* the thread's, with a warning if the order of the pieces is not exact */
	int64_t us, running_us;

	/*
	 * Whether the pieces are at their true times.  If not, they are totals laid end to end: there was no
	 * timeline, or the track stands for many threads or tasks at once.
	 */
	bool timed;
	ARRAY(struct track_piece) pieces; /* in order; none is empty, and none overlaps the next */
};

typedef ARRAY(struct track) track_list;

/* The track with most running time comes first.  `timeline` may be NULL. */
track_list tracks_make(const struct flat_tree *tree, const struct timeline *timeline);
void tracks_deinit(track_list *tracks);
