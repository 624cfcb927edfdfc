/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a file says about itself, so that it can be understood by someone who did not make it. */
#pragma once

#include "base/alloc.h"
#include "formats/format.h"

/* The name of the target.  The text belongs to the profile, and is not yet safe to print. */
const char *caption_title(struct query *query);

/* The caller frees each of these. */

/* "filtered by --on-cpu": the options that leave out time.  Empty if there are none. */
char *caption_filters(const struct query *query) NEVER_NULL;

/* One line: when, for how long and at what rate, or what is compared with what; and the filters. */
char *caption_details(const struct format_input *input) NEVER_NULL;
