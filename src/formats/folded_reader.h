/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Reads folded stacks, wprof's or any other tool's.  A line's first frame becomes the name of a
 * thread, and wprof's own frames become states, resources and causes again.
 */
#pragma once

#include "formats/infile.h"
#include "profile/lens.h"

/*
 * Each unit of a count stands for `us_per_unit`, and for a sample unless that is 1.  Sets those of
 * lines, waits, blame and kernel in `shown` that a lens needs to show the whole of every line.
 */
bool folded_read(struct infile *file, struct profile *profile, int64_t us_per_unit,
		 struct lens_options *shown, struct error *error);
