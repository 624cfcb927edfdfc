/* SPDX-License-Identifier: GPL-3.0-or-later */
/* --every: deals a run's time out among periods, each a profile with files of its own. */
#pragma once

#include "cli/options.h"

/* Listens to the profile from now on.  `base` is the profile of --diff, or NULL. */
struct rotation *rotation_create(const struct options *options, struct profile *profile,
				 const struct profile *base);

/* Accepts NULL. */
void rotation_destroy(struct rotation *periods);

/* Checks that files can be written by this strftime pattern, which is borrowed. */
bool rotation_add(struct rotation *periods, const struct format *format, const char *pattern,
		  struct error *error);

/* Writes the periods that ended before `settled_us`, and appends to the recordings of the others. */
bool rotation_advance(struct rotation *periods, int64_t settled_us, struct error *error);

/* Writes the rest, going on past a failure.  `error` has the first. */
bool rotation_finish(struct rotation *periods, struct error *error);
