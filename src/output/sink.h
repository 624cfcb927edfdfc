/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The files that one profile is written to, each in its format.
 * A run has one set, and with --every one for each period.
 */
#pragma once

#include "cli/options.h"
#include "output/atomic_file.h"

/* `base` is the profile of --diff, or NULL.  The set borrows all three. */
struct sinks *sinks_create(const struct options *options, struct profile *profile,
			   const struct profile *base);

/* Older files that have not been replaced stay as they were.  Accepts NULL. */
void sinks_destroy(struct sinks *sinks);

/*
 * Call it before any time enters the profile.  The set takes over the file, which may be NULL until
 * sinks_set_file, and that must come before sinks_advance and sinks_finish.
 */
void sinks_add(struct sinks *sinks, const struct format *format, struct atomic_file *file);
void sinks_set_file(struct sinks *sinks, size_t index, struct atomic_file *file);

/* Appends to recordings. */
bool sinks_advance(struct sinks *sinks, struct error *error);

/* Writes and closes everything, going on past a failure.  `error` has the first. */
bool sinks_finish(struct sinks *sinks, struct error *error);

/* Writes one file and closes it. */
bool sinks_write(struct atomic_file *file, const struct format *format, const struct format_input *input,
		 struct error *error);
