/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Reading V8's objects.  A value is a word: a pointer to an object, which is its address plus one, or a
 * small integer ("Smi") in the high half.  The target runs meanwhile, and its garbage collector moves and
 * frees objects, so any pointer may lead to anything.
 */
#pragma once

#include "base/array.h"
#include "base/table.h"
#include "runtimes/v8/v8_layout.h"

enum { V8_NO_TYPE = -2, V8_STAMP_RANGES = 4, V8_STAMP_RANGE_BYTES = 40 };

struct v8_heap {
	const struct v8_layout *layout;
	bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
	void *context;
	size_t budget_bytes; /* reads fail once they have used this up */
	struct table types;  /* by map */
};

/* Copies of the bytes that tell an object from others that may come to lie at its address. */
struct v8_stamp {
	unsigned count;
	struct v8_stamp_range {
		uint64_t address;
		size_t size;
		unsigned char bytes[V8_STAMP_RANGE_BYTES];
	} ranges[V8_STAMP_RANGES];
};

typedef ARRAY(unsigned char) v8_bytes;

static inline bool v8_is_pointer(uint64_t value)
{
	return (value & 7) == 1 && value >> 16 && !(value >> 48);
}

static inline bool v8_is_smi(uint64_t value)
{
	return !(uint32_t)value;
}

static inline int32_t v8_smi(uint64_t value)
{
	return (int32_t)(value >> 32);
}

/* The caller sets the other members. */
void v8_heap_init(struct v8_heap *heap, const struct v8_layout *layout);
void v8_heap_deinit(struct v8_heap *heap);

bool v8_heap_read(struct v8_heap *heap, uint64_t address, void *buffer, size_t size);

/* The word at an offset in an object, or an element of a FixedArray; 0 if it cannot be read. */
uint64_t v8_heap_field(struct v8_heap *heap, uint64_t object, int64_t offset);
uint64_t v8_heap_element(struct v8_heap *heap, uint64_t array, int64_t index);

/* The type of the objects that have this map, and that of one object; or V8_NO_TYPE. */
int v8_heap_map_type(struct v8_heap *heap, uint64_t map);
int v8_heap_type(struct v8_heap *heap, uint64_t object);

/* Reads the contents of an array of bytes, which start at `offset`. */
bool v8_heap_bytes(struct v8_heap *heap, uint64_t array, int offset, v8_bytes *bytes);

/* The length of a string, or -1 if the value is none. */
int64_t v8_heap_string_length(struct v8_heap *heap, uint64_t string);

/* Reads a part of a string, in UTF-16. */
bool v8_heap_string_units(struct v8_heap *heap, uint64_t string, uint32_t from, uint32_t count,
			  uint16_t *units);

/* A string in UTF-8, cut if it is long; or NULL.  The caller frees it. */
char *v8_heap_string(struct v8_heap *heap, uint64_t string);

/* Adds some bytes of an object to a stamp. */
bool v8_heap_stamp(struct v8_heap *heap, struct v8_stamp *stamp, uint64_t object, int64_t offset,
		   size_t size);

/* Whether the heap still has the stamp's bytes. */
bool v8_heap_matches(struct v8_heap *heap, const struct v8_stamp *stamp);
