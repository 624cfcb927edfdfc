/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Deadlocks.  Samples are taken one after another, so a cycle of firm links may
 * never have existed at any one moment: it is checked against the live threads.
 * Even then a signal or a third thread may break it, so it is told of only when it
 * has lasted, or has been cut short by the end of a member or of the run.
 */
#pragma once

#include "waits/waiter.h"

/* Each member waits for the next.  `age_ns` is the time from the tick that first saw it to the latest. */
typedef void deadlock_callback(void *context, struct waiter *const *members, size_t count, int64_t age_ns);

struct cycles {
	ARRAY(struct cycle *) standing;
	int64_t tick_ns; /* when the samples at hand were taken, which can be well before now */
	deadlock_callback *tell;
	void *context;
};

/* After all waiters have ended. */
void cycles_deinit(struct cycles *cycles);

/* Call it when the waiter has a new firm link. */
void cycles_search(struct cycles *cycles, struct waiter *waiter, int64_t now_ns);

/* Call it before the waiter's link changes. */
void cycles_break(struct cycles *cycles, struct waiter *waiter);

/* Call it before the waiter goes. */
void cycles_end_member(struct cycles *cycles, struct waiter *waiter);

/* Checks the cycles that are due, and tells of those that have lasted, or at the `end` of all that stand. */
void cycles_review(struct cycles *cycles, int64_t now_ns, bool end);
