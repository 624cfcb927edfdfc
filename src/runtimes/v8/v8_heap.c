/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_heap.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

enum { MAX_MAPS = 4096, MAX_ARRAY_BYTES = 16 << 20, MAX_TEXT_UNITS = 1024, MAX_PIECES = 256 };
enum { MIN_READ_COST = 1024 };

/* The bits of a string's type. */
enum { SEQUENTIAL = 0, CONS = 1, EXTERNAL = 2, SLICED = 3, THIN = 5, REPRESENTATION = 7 };
enum { ONE_BYTE = 8, UNCACHED = 16, FIRST_NON_STRING = 128 };

enum { STRING_LENGTH = 12, STRING_FIRST = 16, STRING_SECOND = 24 };

struct map_entry {
	uint64_t map;
	int type;
};

/* A part of a string that is still to be read. */
struct piece {
	uint64_t string;
	uint32_t from, count;
	uint16_t *units;
};

void v8_heap_init(struct v8_heap *heap, const struct v8_layout *layout)
{
	*heap = (struct v8_heap){ layout };
	table_init(&heap->types, sizeof(uint64_t), sizeof(struct map_entry));
}

void v8_heap_deinit(struct v8_heap *heap)
{
	table_deinit(&heap->types);
}

bool v8_heap_read(struct v8_heap *heap, uint64_t address, void *buffer, size_t size)
{
	heap->budget_bytes -= MIN(heap->budget_bytes, MAX(size, MIN_READ_COST));
	return heap->budget_bytes && (!size || heap->read(heap->context, address, buffer, size));
}

static bool read_object(struct v8_heap *heap, uint64_t object, int64_t offset, void *buffer, size_t size)
{
	return v8_is_pointer(object) && v8_heap_read(heap, object - 1 + (uint64_t)offset, buffer, size);
}

uint64_t v8_heap_field(struct v8_heap *heap, uint64_t object, int64_t offset)
{
	uint64_t value;

	return read_object(heap, object, offset, &value, sizeof(value)) ? value : 0;
}

uint64_t v8_heap_element(struct v8_heap *heap, uint64_t array, int64_t index)
{
	if (index < 0 || index >= v8_smi(v8_heap_field(heap, array, V8_ARRAY_LENGTH)))
		return 0;
	return v8_heap_field(heap, array, V8_ARRAY_DATA + index * V8_WORD);
}

static int type_in(struct v8_heap *heap, uint64_t map)
{
	uint16_t type;

	return read_object(heap, map, V8_MAP_TYPE, &type, sizeof(type)) ? type : V8_NO_TYPE;
}

/* The maps of the types that wprof asks for are read-only, and so never move. */
int v8_heap_map_type(struct v8_heap *heap, uint64_t map)
{
	struct map_entry *entry = table_find(&heap->types, &map);

	if (entry)
		return entry->type;

	int type = type_in(heap, map);

	if (type == V8_NO_TYPE || type_in(heap, v8_heap_field(heap, map, 0)) != heap->layout->type.map)
		return V8_NO_TYPE;
	if (heap->types.count == MAX_MAPS)
		table_clear(&heap->types);
	entry = table_put(&heap->types, &map, NULL);
	return entry->type = type;
}

int v8_heap_type(struct v8_heap *heap, uint64_t object)
{
	return v8_heap_map_type(heap, v8_heap_field(heap, object, 0));
}

bool v8_heap_bytes(struct v8_heap *heap, uint64_t array, int offset, v8_bytes *bytes)
{
	uint64_t length;

	if (!read_object(heap, array, V8_ARRAY_LENGTH, &length, sizeof(length)) || !v8_is_smi(length) ||
	    length >> 32 > MIN(MAX_ARRAY_BYTES, heap->budget_bytes))
		return false;
	array_resize(bytes, length >> 32);
	return read_object(heap, array, offset, bytes->items, bytes->count);
}

int64_t v8_heap_string_length(struct v8_heap *heap, uint64_t string)
{
	int type = v8_heap_type(heap, string);
	int32_t length;

	if (type < 0 || type >= FIRST_NON_STRING ||
	    !read_object(heap, string, STRING_LENGTH, &length, sizeof(length)))
		return -1;
	return MAX(length, -1);
}

static bool read_flat(struct v8_heap *heap, uint64_t address, bool one_byte, const struct piece *piece)
{
	const unsigned char *bytes = (const unsigned char *)piece->units;
	size_t width = one_byte ? 1 : 2;

	if (!v8_heap_read(heap, address + piece->from * width, piece->units, piece->count * width))
		return false;
	for (size_t i = piece->count; one_byte && i-- > 0;)
		piece->units[i] = bytes[i];
	return true;
}

/* Reads a piece, or else replaces it by at most two pieces of other strings.  Returns how many, or -1. */
static int read_piece(struct v8_heap *heap, struct piece *pieces)
{
	struct piece piece = pieces[0];
	int type = v8_heap_type(heap, piece.string);
	uint64_t first = v8_heap_field(heap, piece.string, STRING_FIRST);
	uint64_t second = v8_heap_field(heap, piece.string, STRING_SECOND);

	if (!piece.count)
		return 0;
	if ((int64_t)piece.from + piece.count > v8_heap_string_length(heap, piece.string))
		return -1;
	switch (type & REPRESENTATION) {
	case SEQUENTIAL:
		return read_flat(heap, piece.string - 1 + STRING_FIRST, type & ONE_BYTE, &piece) ? 0 : -1;
	case EXTERNAL:
		return !(type & UNCACHED) && read_flat(heap, second, type & ONE_BYTE, &piece) ? 0 : -1;
	case SLICED:
		pieces[0].from += (uint32_t)v8_smi(second);
		pieces[0].string = first;
		return 1;
	case THIN:
		pieces[0].string = first;
		return 1;
	case CONS:
		break;
	default:
		return -1;
	}

	int64_t split = v8_heap_string_length(heap, first);
	uint32_t in_first = (uint32_t)CLAMP(split - piece.from, 0, (int64_t)piece.count);

	pieces[0] = (struct piece){ first, piece.from, in_first, piece.units };
	pieces[1] = (struct piece){ second, (uint32_t)(piece.from + in_first - split), piece.count - in_first,
				    piece.units + in_first };
	return split < 0 ? -1 : 2;
}

bool v8_heap_string_units(struct v8_heap *heap, uint64_t string, uint32_t from, uint32_t count,
			  uint16_t *units)
{
	struct piece pieces[MAX_PIECES + 1];
	size_t pending = 1;

	pieces[0] = (struct piece){ string, from, count };
	pieces[0].units = units;
	for (size_t steps = 0; pending && steps < MAX_PIECES; steps++) {
		int parts = read_piece(heap, &pieces[--pending]);

		if (parts < 0)
			return false;
		pending += (size_t)parts;
	}
	return !pending;
}

char *v8_heap_string(struct v8_heap *heap, uint64_t string)
{
	uint16_t units[MAX_TEXT_UNITS + 1] = { 0 };
	int64_t length = v8_heap_string_length(heap, string), count = MIN(length, MAX_TEXT_UNITS);

	if (length < 0 || !v8_heap_string_units(heap, string, 0, (uint32_t)count, units))
		return NULL;

	size_t size = 3 * (size_t)count + 4;
	char *text = xmalloc(size);

	text_from_utf16(units, (size_t)count, text, size);
	return text;
}

bool v8_heap_stamp(struct v8_heap *heap, struct v8_stamp *stamp, uint64_t object, int64_t offset, size_t size)
{
	if (stamp->count == V8_STAMP_RANGES || size > V8_STAMP_RANGE_BYTES)
		return false;

	struct v8_stamp_range *range = &stamp->ranges[stamp->count++];

	*range = (struct v8_stamp_range){ object - 1 + (uint64_t)offset, size };
	return read_object(heap, object, offset, range->bytes, size);
}

bool v8_heap_matches(struct v8_heap *heap, const struct v8_stamp *stamp)
{
	for (const struct v8_stamp_range *range = stamp->ranges; range < stamp->ranges + stamp->count;
	     range++) {
		unsigned char bytes[V8_STAMP_RANGE_BYTES];

		if (!v8_heap_read(heap, range->address, bytes, range->size) ||
		    memcmp(bytes, range->bytes, range->size) != 0)
			return false;
	}
	return true;
}
