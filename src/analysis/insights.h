/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What a person would pick out: the frames of a stack that say something, and the waits
 * that are worth a look.  These are judgements, so they order and shorten, and change no figure.
 */
#pragma once

#include "analysis/frame_class.h"
#include "analysis/query.h"

/* The program's own frames, innermost first, after the system function that they called, if any. */
struct insights_stack {
	ARRAY(struct path_step) steps;
	size_t site; /* the innermost of the program's own; 0 if it has none, and then all frames are kept */
};

enum wait_class {
	WAIT_NONE,	/* running, or ready to */
	WAIT_CONTENDED, /* held up: by a lock, a disk, a stop, or a thread that is held up itself */
	WAIT_MID_TASK,	/* for an event, a peer or a timer, in the middle of other work */
	WAIT_IDLE,	/* the same, but where the thread goes between jobs: probably a wait for work */
	WAIT_FOR_CHILD, /* for a child or a thread to end, whose own time says more */
};

static inline bool wait_is_idle(enum wait_class kind)
{
	return kind == WAIT_IDLE || kind == WAIT_FOR_CHILD;
}

struct insights *insights_create(struct query *query);

/* Accepts NULL. */
void insights_destroy(struct insights *insights);

enum frame_class insights_frame_class(struct insights *insights, frame_id frame);

/* Of query_path.  It lasts until the next call, and is empty only if the path has no frames. */
const struct insights_stack *insights_stack(struct insights *insights, thread_id thread,
					    activity_id activity);

/* Finds each thread's usual wait in the profile's totals.  insights_create does so; call it as they grow. */
void insights_survey(struct insights *insights);

enum wait_class insights_wait(struct insights *insights, thread_id thread, activity_id activity);
