/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * With --every, the run's profile only forwards spans to the periods, but it still interns every thread and
 * stack that it meets.  Compaction empties it of all but what is in use, so that a run of days stays within
 * the profile's limits.  Every id changes.
 */
#pragma once

#include "profile/copier.h"

/* Whether the profile is forward_only, and has grown enough since its last compaction. */
bool compact_is_due(const struct profile *profile);

/* `renumber` must pass each id that its caller goes on using through the copier, and set statuses anew. */
void compact_profile(struct profile *profile, void (*renumber)(void *context, struct copier *copier),
		     void *context);
