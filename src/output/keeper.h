/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * --keep-if: chooses the periods in which a condition held.
 *
 * A period alone cannot show a stall that crosses its edge.  So the keeper also judges longer windows, which
 * overlap, and holds each period back until no window covers it.  A period is kept as soon as a stall or a
 * deadlock is found in its time, so an earlier period can be kept after a later one.
 */
#pragma once

#include "analysis/conditions.h"
#include "output/period.h"

struct keeper_options {
	struct conditions conditions;
	const struct query_options *query;

	/* Called once for each period that is kept, with a sentence on what held. */
	void (*keep)(void *context, struct period *period, const char *finding);
	void *context;
};

/* Listens to the run's profile, which must have no time yet. */
struct keeper *keeper_create(struct profile *run, const struct keeper_options *options);

/* Drops the periods that are held back.  Accepts NULL. */
void keeper_destroy(struct keeper *keeper);

/* Takes a reference to the run's next period, which is complete.  On the thread that writes the profile. */
void keeper_add(struct keeper *keeper, struct period *period);
