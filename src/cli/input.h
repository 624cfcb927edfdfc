/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One file of -i or --diff: a recording, pprof or folded stacks, told apart by their first bytes. */
#pragma once

#include "cli/options.h"
#include "formats/infile.h"

/* What one unit of a folded value stands for, read or written. */
int64_t input_us_per_unit(const struct options *options);

/*
 * Reads what --from and --to choose of the file, and says what there is to say about it.  Fails if it lacks
 * what the options need.  `details` gains the lines, waits, blame and kernel that it takes to show its
 * stacks.
 */
bool input_read(const struct options *options, struct infile *file, struct profile *profile,
		struct query_options *details, struct error *error);
