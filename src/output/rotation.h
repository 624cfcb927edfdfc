/* SPDX-License-Identifier: GPL-3.0-or-later */
/* --every: deals a run's time out among periods, each a profile with files of its own. */
#pragma once

#include "cli/options.h"

/* Listens to the profile from now on.  `base` is the profile of --diff, or NULL. */
struct periods *periods_create(const struct options *options, struct profile *profile,
			       const struct profile *base);

/* Accepts NULL. */
void periods_destroy(struct periods *periods);

/* Checks that files can be written by this strftime pattern, which is borrowed. */
bool periods_add(struct periods *periods, const struct format *format, const char *pattern,
		 struct error *error);

/* Writes the periods that ended before `settled_us`, and appends to the recordings of the others. */
bool periods_advance(struct periods *periods, int64_t settled_us, struct error *error);

/* Writes the rest, going on past a failure.  `error` has the first. */
bool periods_finish(struct periods *periods, struct error *error);
