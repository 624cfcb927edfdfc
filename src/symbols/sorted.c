/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/sorted.h"

#include <string.h>

#include "base/alloc.h"

enum { DIGIT_BITS = 9, DIGITS = 1 << DIGIT_BITS };

static uint64_t address_of(const void *items, size_t index, size_t item_size)
{
	return *(const uint64_t *)((const char *)items + index * item_size);
}

static void order_by_digit(char *to, const char *from, size_t count, size_t item_size, unsigned shift)
{
	size_t starts[DIGITS + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[(address_of(from, i, item_size) >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		memcpy(to + starts[(address_of(from, i, item_size) >> shift) % DIGITS]++ * item_size,
		       from + i * item_size, item_size);
}

/* A radix sort: with qsort(), sorting the symbols of Node.js takes a fifth of the time of --dump. */
void sorted_order(void *items, size_t count, size_t item_size)
{
	AUTO_FREE char *spare = xreallocarray(NULL, count + 1, item_size);
	char *from = items, *to = spare;
	uint64_t differing = 0;

	for (size_t i = 1; i < count; i++)
		differing |= address_of(items, i, item_size) ^ address_of(items, 0, item_size);
	for (unsigned shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
		char *ordered = to;

		order_by_digit(to, from, count, item_size, shift);
		to = from;
		from = ordered;
	}
	if (from != items)
		memcpy(items, from, count * item_size);
}

size_t sorted_search(const void *items, size_t count, size_t item_size, uint64_t address)
{
	return BISECT(i, count, address_of(items, i, item_size) <= address);
}
