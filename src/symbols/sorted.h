/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sorts and searches arrays by address.  Each item begins with its address, a uint64_t. */
#pragma once

#include <stdint.h>

#include "base/array.h"

/* The sort is stable: items with equal addresses keep their order. */
#define sorted_sort(array) sorted_order((array)->items, (array)->count, array_item_size(array))

/* How many items start at or before `address`.  The last of them is the one that may contain it. */
#define sorted_count_up_to(array, address) \
	sorted_search((array)->items, (array)->count, array_item_size(array), address)

void sorted_order(void *items, size_t count, size_t item_size);
size_t sorted_search(const void *items, size_t count, size_t item_size, uint64_t address);
