/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The one growable array.  A zeroed array is empty and ready:
 *
 *	ARRAY(pid_t) pids = { 0 };
 *	array_push(&pids, 1);
 *	array_each(pid, &pids)
 *		use(*pid);
 *	array_deinit(&pids);
 *
 * Growing moves the items.  The macros evaluate the array more than once.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define ARRAY(type) \
	struct { \
		type *items; \
		size_t count, capacity; \
	}

/* Makes room for `wanted` items in all. */
#define array_reserve(array, wanted) \
	((array)->items = array_grow((array)->items, &(array)->capacity, wanted, array_item_size(array)))

/* Sets the count.  New items are zeroed. */
#define array_resize(array, wanted) \
	((array)->items = array_set_count((array)->items, &(array)->count, &(array)->capacity, wanted, \
					  array_item_size(array)))

/* The item may be a compound literal, and is evaluated before the array grows. */
#define array_push(array, ...) \
	do { \
		__typeof__(*(array)->items) pushed_ = __VA_ARGS__; \
		array_reserve(array, (array)->count + 1); \
		(array)->items[(array)->count++] = pushed_; \
	} while (0)

#define array_last(array) (&(array)->items[(array)->count - 1])

/* Fills the hole with the last item. */
#define array_swap_out(array, index) ((array)->items[index] = (array)->items[--(array)->count])

/* Removes `removed` items from `index` on, and keeps the order of the rest. */
#define array_remove(array, index, removed) \
	array_close_gap((array)->items, &(array)->count, index, removed, array_item_size(array))

#define array_sort(array, compare) \
	((array)->count > 1 ? qsort((array)->items, (array)->count, array_item_size(array), compare) : \
			      (void)0)

/* `item` points to each item in turn.  The array must not grow meanwhile. */
#define array_each(item, array) \
	for (__typeof__(*(array)->items) *item = (array)->items; \
	     item && item < (array)->items + (array)->count; item++)

#define array_deinit(array) \
	(free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

#define array_item_size(array) sizeof(__typeof__(*(array)->items))

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
	__attribute__((returns_nonnull));
void *array_set_count(void *items, size_t *count, size_t *capacity, size_t wanted, size_t item_size)
	__attribute__((returns_nonnull));
void array_close_gap(void *items, size_t *count, size_t index, size_t removed, size_t item_size);
