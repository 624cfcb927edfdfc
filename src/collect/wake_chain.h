/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Completes the spans of a wait with its waker, and with what that thread did at each tick of the wait.
 * Where the waker was itself waiting, the chain goes on to its own waker or blocker.
 */
#pragma once

#include "collect/blame_caps.h"
#include "collect/thread_past.h"

struct wake_chain {
	struct profile *profile;
	int64_t start_ns, period_ns; /* of the run, and of its ticks */

	/* The past of the thread with this serial, or NULL. */
	const struct thread_past *(*find_past)(void *context, uint32_t serial);
	void *context;

	struct blame_caps caps;
};

/* Whether a waker would be the activity's blocker: it is a wait with no known owner, and no plain sleep. */
bool wake_chain_wants_waker(const struct profile *profile, activity_id id);

/* Adds a span of the wait to the profile, in as many parts as its chain has forms. */
void wake_chain_add_span(struct wake_chain *chain, const struct span *span, const struct past_wait *wait);
