/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/array.h"

#include <string.h>

#include "base/alloc.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	if (items && wanted <= *capacity)
		return items;
	*capacity = MAX(MAX(wanted, 4), *capacity * 2);
	return xreallocarray(items, *capacity, item_size);
}

void *array_set_count(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
{
	char *grown = array_grow(items, capacity, wanted, item_size);

	if (wanted > *count)
		memset(grown + *count * item_size, 0, (wanted - *count) * item_size);
	*count = wanted;
	return grown;
}

void array_close_gap(void *items, size_t *count, size_t index, size_t removed, size_t item_size)
{
	if (!removed)
		return;

	char *gap = (char *)items + index * item_size;

	*count -= removed;
	memmove(gap, gap + removed * item_size, (*count - index) * item_size);
}
