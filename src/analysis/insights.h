/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What a person would pick out: the frames of a stack that say something, and the waits
 * that are worth a look.  These are judgements, so they order and shorten, and change no figure.
 */
#pragma once

#include "analysis/query.h"
#include "analysis/frame_class.h"

/* The program's own frames, innermost first, after the system function that they called, if any. */
struct gist_stack {
	ARRAY(struct step) steps;
	size_t site; /* the innermost of the program's own; 0 if it has none, and then all frames are kept */
};

enum wait_kind {
	WAIT_NONE,   /* running, or ready to */
	WAIT_HELD,   /* held up: by a lock, a disk, a stop, or a thread that is held up itself */
	WAIT_ERRAND, /* for an event, a peer or a timer, in the middle of other work */
	WAIT_USUAL,  /* the same, but where the thread goes between jobs: probably a wait for work */
	WAIT_CHILD,  /* for a child or a thread to end, whose own time says more */
};

static inline bool wait_is_idle(enum wait_kind kind)
{
	return kind == WAIT_USUAL || kind == WAIT_CHILD;
}

struct gist *gist_create(struct lens *lens);

/* Accepts NULL. */
void gist_destroy(struct gist *gist);

enum frame_role gist_role(struct gist *gist, frame_id frame);

/* Of lens_path.  It lasts until the next call, and is empty only if the path has no frames. */
const struct gist_stack *gist_stack(struct gist *gist, thread_id thread, activity_id activity);

/* Finds each thread's usual wait in the profile's totals.  gist_create does so; call it as they grow. */
void gist_survey(struct gist *gist);

enum wait_kind gist_wait(struct gist *gist, thread_id thread, activity_id activity);
