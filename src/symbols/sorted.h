/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Arrays in the order of addresses.  Each item begins with its address, a uint64_t. */
#pragma once

#include <stdint.h>

#include "base/array.h"

#define sorted_sort(array) array_sort(array, sorted_compare)

/* How many items lie at or before an address: the last of them is the one that may hold it. */
#define sorted_count_up_to(array, address) \
	sorted_search((array)->items, (array)->count, array_item_size(array), address)

static inline int sorted_compare(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static inline size_t sorted_search(const void *items, size_t count, size_t item_size, uint64_t address)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * item_size) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
