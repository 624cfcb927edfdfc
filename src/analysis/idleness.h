/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Tells the waits that hold up work from those in which a thread has nothing to do.  The verdicts order and
 * shorten what is shown, and never change a figure.
 *
 * Each verdict needs evidence, and how long or how often a thread waits is none.  What it waits on comes
 * first (classify.h), then the names in its stack (purpose.h), and last where else the same thread waits.
 */
#pragma once

#include "analysis/purpose.h"

enum wait_verdict {
	WAIT_NONE,	/* running, or in CPU wait */
	WAIT_CONTENDED, /* held up: by a lock, a disk, a stop, or a thread that is held up itself */
	WAIT_MID_WORK,	/* for a peer, a queue or a timer, in the middle of a job */
	WAIT_UNCLEAR,	/* without evidence either way: it is shown, but makes no finding */
	WAIT_IDLE,	/* for work */
	WAIT_FOR_CHILD, /* for a child or a thread to end, whose own time says more */
};

static inline bool wait_is_idle(enum wait_verdict verdict)
{
	return verdict == WAIT_IDLE || verdict == WAIT_FOR_CHILD;
}

static inline bool wait_holds_up_work(enum wait_verdict verdict)
{
	return verdict == WAIT_CONTENDED || verdict == WAIT_MID_WORK;
}

/* Whether the part is at least 90% of the whole. */
static inline bool is_most_of(int64_t part_us, int64_t whole_us)
{
	return part_us >= whole_us - whole_us / 10;
}

/* Finds where each thread waits, from the profile's totals as they are now. */
struct idleness *idleness_create(struct query *query);

/* Accepts NULL. */
void idleness_destroy(struct idleness *idleness);

enum wait_verdict idleness_judge(struct idleness *idleness, thread_id thread, activity_id id);

/* purpose_of, cached. */
enum wait_purpose idleness_purpose(struct idleness *idleness, activity_id activity);
