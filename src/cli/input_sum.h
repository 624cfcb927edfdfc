/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Several files of -i, which add up. */
#pragma once

#include "cli/options.h"

/* As input_read, for all the files of -i.  --from and --to count from the start of the earliest. */
bool input_sum_read(const struct options *options, struct profile *profile, struct query_options *details,
		    struct error *error);
