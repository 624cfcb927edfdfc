/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Arrays that are indexed by a profile's ids, and so have to grow with it. */
#pragma once

#include "base/array.h"

/* A pointer to the item, which is zeroed if it is new. */
#define memo_at(array, index) \
	((index) < (array)->count ? (void)0 : (void)array_resize(array, (size_t)(index) + 1), \
	 &(array)->items[index])
