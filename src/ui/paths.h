/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A query's paths as the views show them: with or without lines, and with or without plumbing.
 * Each is walked once and then kept flat, since a view goes through all of them on every key.
 */
#pragma once

#include "analysis/insights.h"

enum paths_flags {
	PATHS_LINES = 1 << 0,

	/* Without start-up frames, and of a library's innermost frames only the one that was called. */
	PATHS_TRIMMED = 1 << 1,
};

/* The labels of all paths are those of `plain`.  `lined` differs from it only in having lines. */
struct paths *paths_create(struct query *plain, struct query *lined, struct insights *insights);

/* Accepts NULL. */
void paths_destroy(struct paths *paths);

/* The path lasts until the next call. */
const struct path *paths_get(struct paths *paths, thread_id thread, activity_id activity, unsigned flags);

bool paths_is_plumbing(struct paths *paths, frame_id frame);
