/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/startup.h"

size_t startup_count(struct query *query, const struct path_step *steps, size_t count)
{
	/* In a stripped program _start has no name: it is the frame that calls start-up code. */
	bool unnamed_start = count > 1 && steps[1].kind == PATH_FRAME &&
			     query_frame_class(query, steps[0].frame) == FRAME_CLASS_UNNAMED &&
			     query_frame_class(query, steps[1].frame) == FRAME_CLASS_STARTUP;
	size_t i = unnamed_start;

	for (; i < count && steps[i].kind == PATH_FRAME; i++) {
		enum frame_class class = query_frame_class(query, steps[i].frame);

		if (class != FRAME_CLASS_SYSTEM && class != FRAME_CLASS_STARTUP)
			break;
	}
	return i;
}
