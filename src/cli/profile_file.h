/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The files of -i and --diff: recordings and folded stacks, told apart by their first bytes. */
#pragma once

#include "cli/options.h"

/* What one unit of a folded value stands for, read or written. */
int64_t profile_file_us_per_unit(const struct options *options);

/* Reads the file of --diff, all of its time.  `details` gets what it takes to show all of a folded file. */
bool profile_file_read_base(const struct options *options, struct profile *base,
			    struct query_options *details, struct error *error);

/* Reads the file of -i.  Sets the options that show a folded file's details, if any base has them too. */
bool profile_file_read(struct options *options, struct profile *profile,
		       const struct query_options *base_details, struct error *error);
