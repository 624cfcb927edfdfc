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

/*
 * Each unit of a count stands for `us_per_unit`, and also for one sample unless `us_per_unit` is 1.  In
 * `shown` it sets each of lines, waits, blame and kernel that a query needs to show the file's lines whole.
 */
bool folded_read(struct infile *file, struct profile *profile, int64_t us_per_unit,
		 struct query_options *shown, struct error *error);
