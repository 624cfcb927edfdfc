/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Reads folded stacks, wprof's or any other tool's.  A line's first frame becomes the name of a
 * thread, and wprof's own frames become states, resources and causes again.
 */
#pragma once

#include "analysis/query.h"
#include "formats/infile.h"

#define FOLDED_PAIRED_NOTE \
	"every line ends in two numbers, as in a comparison: the first is read as a part of the name; " \
	"to compare, give -i and --diff a file each"

struct folded_traits {
	struct query_options
		shown; /* each of lines, waits, blame and kernel that it takes to show the lines whole */
	bool may_count_samples; /* the values are so small that they are hardly microseconds */
};

/* Each unit of a count stands for `us_per_unit`, and also for one sample unless `us_per_unit` is 1. */
bool folded_read(struct infile *file, struct profile *profile, int64_t us_per_unit,
		 struct folded_traits *traits, struct error *error);
