/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The files of -i and --diff: recordings and folded stacks, told apart by their first bytes. */
#pragma once

#include "cli/options.h"

/* What one unit of a folded value stands for, read or written. */
int64_t profile_file_us_per_unit(const struct options *options);

/* Reads the file of --diff, all of its time.  `details` gets what it takes to show all of a folded file. */
struct profile *profile_file_read_base(const struct options *options, struct query_options *details,
				       struct error *error);

/* Reads the file of -i.  Turns on in `shown` a folded file's details: under --diff, those that both have. */
bool profile_file_read(const struct options *options, struct profile *profile,
		       const struct query_options *base_details, struct query_options *shown,
		       struct error *error);
