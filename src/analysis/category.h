/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The five categories of time that get a colour each.  wprof(1) calls them states. */
#pragma once

#include "analysis/classify.h"

enum category {
	CATEGORY_RUNNING,
	CATEGORY_CPU_WAIT,
	CATEGORY_IO,
	CATEGORY_LOCK,
	CATEGORY_SLEEP,
	CATEGORY_COUNT
};

enum category category_of(enum activity_class class);

/* "running", "CPU wait", "I/O", "lock", "sleep". */
const char *category_name(enum category category);

/* The category with most time. */
enum category category_main(const int64_t us[CATEGORY_COUNT]);
