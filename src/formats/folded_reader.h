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
 * Each unit of a count stands for `us_per_unit`, and for a sample unless that is 1.  Sets those of
 * lines, waits, blame and kernel in `shown` that a query needs to show the whole of every line.
 */
bool folded_read(struct infile *file, struct profile *profile, int64_t us_per_unit,
		 struct query_options *shown, struct error *error);
