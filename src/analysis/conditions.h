/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The conditions of --fail-on, which are judged by the findings. */
#pragma once

#include "analysis/query.h"

/* Any one of them is enough.  Zeroed, there are none. */
struct conditions {
	bool deadlock, hung;
	int64_t stall_us; /* unless 0: a stall at least this long */
};

static inline bool conditions_exist(const struct conditions *conditions)
{
	return conditions->deadlock || conditions->hung || conditions->stall_us;
}

/* The condition that held in the time that the options keep, or NULL.  The caller frees the text. */
char *conditions_check(const struct conditions *conditions, const struct profile *profile,
		       const struct query_options *options);
