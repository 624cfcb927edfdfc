/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Tells the waits that hold up work from those in which a thread has nothing to do.  The verdicts are
 * heuristics: reports and views use them to order and shorten, and never to change a figure.
 *
 * The model: a thread waits for work in its outermost loop, and for anything else deeper in its stack.
 */
#pragma once

#include "analysis/query.h"

enum wait_verdict {
	WAIT_NONE,	/* running, or waiting for CPU */
	WAIT_CONTENDED, /* held up: by a lock, a disk, a stop, or a thread that is held up itself */
	WAIT_MID_WORK,	/* for an event, a peer or a timer, in the middle of a job */
	WAIT_IDLE,	/* for an event, a peer or a timer, between jobs: probably a wait for work */
	WAIT_FOR_CHILD, /* for a child or a thread to end, whose own time says more */
};

static inline bool wait_is_idle(enum wait_verdict verdict)
{
	return verdict == WAIT_IDLE || verdict == WAIT_FOR_CHILD;
}

struct idleness *idleness_create(struct query *query);

/* Accepts NULL. */
void idleness_destroy(struct idleness *idleness);

/* Finds where each thread waits for work, from the profile's totals.  Call it again as they grow. */
void idleness_update(struct idleness *idleness);

enum wait_verdict idleness_judge(struct idleness *idleness, thread_id thread, activity_id activity);
