/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Unsigned LEB128 numbers, which recordings and Protocol Buffers both use. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { VARINT_MAX_BYTES = 10 };

/* Returns the end of what it wrote. */
static inline unsigned char *varint_encode(unsigned char *at, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = (unsigned char)(number | 0x80);
	*at = (unsigned char)number;
	return at + 1;
}

/* Steps over the number.  If that is cut short or too long, returns false and leaves `*at` alone. */
static inline bool varint_decode(const unsigned char **at, const unsigned char *end, uint64_t *number)
{
	const unsigned char *next = *at;

	*number = 0;
	for (unsigned shift = 0; next < end && shift < 64; shift += 7) {
		*number |= (uint64_t)(*next & 0x7f) << shift;
		if (*next++ < 0x80) {
			*at = next;
			return true;
		}
	}
	return false;
}
