/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The frames of a stack that a reader needs: the program's own, without start-up and library code. */
#pragma once

#include "analysis/query.h"

/* The program's own frames, innermost first, after the system function that they called, if any. */
struct key_frames {
	ARRAY(struct path_step) steps;
	size_t own; /* the index of the innermost own frame; without one it is 0, and all frames are kept */
	bool hides_runtime; /* there are script frames, so their runtime's are left out */
};

/* Replaces `frames` with the key frames of query_path.  They are empty only if the path has no frames. */
void key_frames_find(struct key_frames *frames, struct query *query, thread_id thread, activity_id activity);

/* The label of the program's innermost function, or else of the innermost frame; 0 if there are no frames. */
static inline label_id key_frames_function(const struct key_frames *frames)
{
	return frames->steps.count ? frames->steps.items[frames->own].label : 0;
}
