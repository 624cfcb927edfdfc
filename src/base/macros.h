/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The few macros that C lacks. */
#pragma once

#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define CLEANUP(function) __attribute__((cleanup(function)))
#define UNUSED __attribute__((unused))

/*
 * The one binary search: the first `index` below `count` for which the condition is false, or `count`.  The
 * condition must be true for the indexes up to some point, and false from there on.
 */
#define BISECT(index, count, condition) \
	({ \
		size_t low_ = 0, high_ = (count); \
		while (low_ < high_) { \
			size_t index = low_ + (high_ - low_) / 2; \
			if (condition) \
				low_ = index + 1; \
			else \
				high_ = index; \
		} \
		low_; \
	})

/* -1, 0 or 1, for qsort. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
