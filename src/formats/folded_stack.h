/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One stack of a folded file, taken apart into the entries of a profile: the reverse of query_path. */
#pragma once

#include "analysis/query.h"

typedef ARRAY(char *) folded_labels;

/* Sets the span's thread and activity, and `shown` as folded_read describes.  Overwrites the labels. */
void folded_stack_parse(struct profile *profile, folded_labels *labels, struct span *span,
			struct query_options *shown);
