/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A cache of a query's paths, with or without line numbers and system frames.  A view goes through every
 * path on each key press, so each is computed once and then kept in a flat array.
 */
#pragma once

#include "analysis/query.h"

enum paths_flags {
	PATHS_LINES = 1 << 0,

	/* Drops start-up frames, and all of a system library's but the one that the program called. */
	PATHS_TRIMMED = 1 << 1,
};

/* `with_lines` is `plain` with line numbers turned on.  The labels in all paths belong to `plain`. */
struct paths *paths_create(struct query *plain, struct query *with_lines);

/* Accepts NULL. */
void paths_destroy(struct paths *paths);

/* Like query_path, with `enum paths_flags`.  The path lasts until the next call. */
const struct path *paths_get(struct paths *paths, thread_id thread, activity_id activity, unsigned flags);

/* Whether the frame is start-up code or in a system library. */
bool paths_is_system_frame(struct paths *paths, frame_id frame);
