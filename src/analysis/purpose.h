/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the names in a stack say that its wait is for.  A condition variable, a timer or a pipe does not tell
 * that by itself.
 *
 * The model: a thread has a loop, in which it waits for work, directly or through a few wrappers such as
 * `queue_pop`.  Any other function between the loop and the wait is a step of some work.
 */
#pragma once

#include "analysis/query.h"

enum wait_purpose {
	PURPOSE_UNKNOWN,
	PURPOSE_HIDDEN, /* a script waits, and its functions are missing from the stack */
	PURPOSE_IDLE,	/* in the thread's loop, or in a runtime's own thread */

	/* In the course of work: */
	PURPOSE_STEP,	 /* well below the thread's loop, which is the weakest evidence */
	PURPOSE_REQUEST, /* below a function that serves a request, or in an event loop's callback */
	PURPOSE_RESULT,	 /* for a future or a reply */
	PURPOSE_ROOM,	 /* in a full queue */
	PURPOSE_POOL,	 /* for a connection or a permit */
	PURPOSE_RETRY,	 /* between attempts */
	PURPOSE_PAUSE,	 /* for the garbage collector */
};

enum wait_purpose purpose_of(struct query *query, activity_id id);

/* Whether some frame of the stack has that cue. */
bool purpose_stack_has(struct query *query, stack_id id, enum name_cue cue);
