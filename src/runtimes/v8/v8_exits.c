/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_exits.h"

#include "base/alloc.h"
#include "runtimes/v8/v8_amd64.h"

/* In deoptimization data, after the inlining positions. */
enum { EXITS_START = 1, EAGER_EXITS = 2, LAZY_EXITS = 3 };

/*
 * Relocation records are written backwards, so the last exit's come first.  An exit has four, each of which
 * is a kind, a change of offset and a number: its character, its inlining, a reason, and its own index.
 */
enum { RECORDS_BYTES = 21, INDEX_AT = 0, INLINING_AT = 9, CHARACTER_AT = 15 };

enum { MAX_SAFEPOINTS = 1 << 16 };

struct exits {
	int32_t start, count;
	v8_bytes records;
};

struct safepoint_header {
	uint32_t stack_slots, count;
	uint32_t has_exits : 1, registers_bytes : 3, offset_bytes : 3, index_bytes : 3;
	uint32_t tagged_slots;
};

static int32_t reversed_number(const unsigned char *bytes)
{
	return (int32_t)((uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 |
			 bytes[3]);
}

static struct v8_place place_of(const struct exits *exits, int64_t index)
{
	size_t at = (size_t)(exits->count - 1 - index) * RECORDS_BYTES;

	if (index < 0 || index >= exits->count || at + RECORDS_BYTES > exits->records.count)
		return V8_NOWHERE;

	const unsigned char *records = exits->records.items + at;

	if (reversed_number(records + INDEX_AT) != index)
		return V8_NOWHERE;
	return (struct v8_place){ reversed_number(records + CHARACTER_AT),
				  reversed_number(records + INLINING_AT) };
}

static int64_t take_field(const unsigned char **bytes, unsigned size)
{
	int64_t value = 0;

	for (unsigned i = 0; i < size; i++)
		value |= (int64_t)(*bytes)[i] << 8 * i;
	*bytes += size;
	return value;
}

/*
 * Node 24's Maglev compiler leaves the source position table empty.  Its table of safepoints, which follows
 * the instructions, has for each call: its return address, and its exit's index and offset, both plus one.
 */
static void add_calls(struct v8_heap *heap, uint64_t table, const struct exits *exits,
		      v8_positions *positions)
{
	struct safepoint_header header;

	if (!v8_heap_read(heap, table, &header, sizeof(header)) || !header.has_exits ||
	    header.count > MAX_SAFEPOINTS)
		return;

	size_t entry_bytes = 2U * header.offset_bytes + header.index_bytes + 1 + header.registers_bytes;
	AUTO_FREE unsigned char *entries = xcalloc(header.count + 1, entry_bytes);
	int64_t last = 0;

	if (!v8_heap_read(heap, table + sizeof(header), entries, header.count * entry_bytes))
		return;
	for (size_t i = 0; i < header.count; i++) {
		const unsigned char *entry = entries + i * entry_bytes;
		int64_t offset = take_field(&entry, header.offset_bytes);
		int64_t index = take_field(&entry, header.index_bytes) - 1;
		int64_t exit = take_field(&entry, header.offset_bytes) - 1;

		if (offset <= last || offset > exits->start ||
		    exit != exits->start + index * V8_AMD64_EXIT_BYTES)
			continue;
		array_push(positions, (struct v8_position){ (int32_t)offset - 1, place_of(exits, index) });
		array_push(positions, (struct v8_position){ (int32_t)offset, V8_NOWHERE });
		last = offset;
	}
}

/* The array of relocation records.  From node 22 it is found through the InstructionStream. */
static uint64_t relocations_of(struct v8_heap *heap, uint64_t object, uint64_t start)
{
	enum { CODE_RELOCATIONS = 8, STREAM_RELOCATIONS = 16 };

	if (heap->layout->major < 12)
		return v8_heap_field(heap, object, CODE_RELOCATIONS);
	return v8_heap_field(heap, v8_layout_code_header(heap->layout, start), STREAM_RELOCATIONS);
}

uint32_t v8_exits_add_positions(struct v8_heap *heap, uint64_t object, uint64_t data, uint64_t start,
				uint32_t size, v8_positions *positions)
{
	const struct v8_layout *layout = heap->layout;
	int base = layout->deopt_inlinings;
	int64_t first = v8_smi(v8_heap_element(heap, data, base + EXITS_START));
	int64_t count = (int64_t)v8_smi(v8_heap_element(heap, data, base + EAGER_EXITS)) +
			v8_smi(v8_heap_element(heap, data, base + LAZY_EXITS));
	uint64_t records = relocations_of(heap, object, start);

	if (first <= 0 || count <= 0 || size > V8_MAX_CODE_BYTES ||
	    first + count * V8_AMD64_EXIT_BYTES > size)
		return 0;

	struct exits exits = { (int32_t)first, (int32_t)count };

	if (!v8_heap_bytes(heap, records, V8_ARRAY_DATA, &exits.records))
		exits.records.count = 0;
	if (!positions->count && layout->major == 13)
		add_calls(heap, start + size, &exits, positions);
	while (positions->count && array_last(positions)->offset >= first)
		positions->count--;
	for (int32_t i = 0; positions->count && i < count; i++)
		array_push(positions, (struct v8_position){ exits.start + i * V8_AMD64_EXIT_BYTES,
							    place_of(&exits, i) });
	array_deinit(&exits.records);
	return (uint32_t)first;
}
