/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The five categories of time that get a colour each.  wprof(1) calls them states. */
#pragma once

#include "profile/profile.h"

enum category {
	CATEGORY_RUNNING,
	CATEGORY_CPU_WAIT,
	CATEGORY_IO,
	CATEGORY_LOCK,
	CATEGORY_SLEEP,
	CATEGORY_COUNT
};

/* Judged by the state, the call and the innermost frames.  query_category remembers the answers. */
enum category category_of(const struct profile *profile, activity_id id);

/* A database may build its locks on a poll.  If this wait is such a one, the function that tells; or 0. */
string_id category_polled_lock(const struct profile *profile, const struct activity *activity);

/* "running", "waiting for a processor", "I/O", "lock", "sleep". */
const char *category_name(enum category category);

/* The category with most time. */
enum category category_main(const int64_t us[CATEGORY_COUNT]);
