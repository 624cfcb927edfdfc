/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The files of -i and --diff, as a whole: what is shown of them, and under which labels. */
#pragma once

#include "cli/options.h"

/* Reads the file of --diff, all of its time.  `details` gets what it takes to show all of a folded file. */
bool profile_file_read_base(const struct options *options, struct profile *base,
			    struct query_options *details, struct error *error);

/* Reads the files of -i.  Sets the options that show a folded file's details, if any base has them too. */
bool profile_file_read(struct options *options, struct profile *profile,
		       const struct query_options *base_details, struct error *error);
