/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The files of -i and --diff: recordings and folded stacks, told apart by their first bytes. */
#pragma once

#include "cli/options.h"

/* What one unit of a folded value stands for, read or written. */
int64_t input_us_per_unit(const struct options *options);

/* Reads the file of -i.  For a folded file it turns on what `shown` needs to show all that the file has. */
bool input_read(const struct options *options, struct profile *profile, struct lens_options *shown,
		struct error *error);

/* Reads the file of --diff, all of its time. */
struct profile *input_read_base(const struct options *options, struct error *error);
