/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_tables.h"

#include <stdbool.h>

enum { UNIT_BYTES = 2, VARINT_BITS = 6, VARINT_MASK = 0x3f, VARINT_MORE = 0x40, ENTRY_START = 0x80 };

/* The kinds of entry in a table of locations that change the line, or have none. */
enum { KIND_SAME_LINE = 10, KIND_TWO_LINES_ON = 12, KIND_NO_COLUMNS = 13, KIND_LONG = 14, KIND_NO_LINE = 15 };

/* To 3.9: pairs of a distance in the bytecode, and the change of line at its end. */
static int64_t line_by_steps(const uint8_t *table, size_t size, int64_t line, uint32_t offset)
{
	for (size_t at = 0, start = 0; at + 1 < size && (start += table[at]) <= offset; at += 2)
		line += (int8_t)table[at + 1];
	return line;
}

/* 3.10: pairs of a range's length, and the change of line at its start. */
static int64_t line_by_ranges(const uint8_t *table, size_t size, int64_t line, uint32_t offset)
{
	for (size_t at = 0, end = 0; at + 1 < size; at += 2) {
		bool has_line = (int8_t)table[at + 1] != INT8_MIN;

		line += has_line ? (int8_t)table[at + 1] : 0;
		end += table[at];
		if (offset < end)
			return has_line ? line : 0;
	}
	return 0;
}

/* The low bits come first, and the lowest is the sign. */
static int64_t signed_varint(const uint8_t *table, size_t size, size_t at)
{
	uint32_t value = 0;

	for (unsigned shift = 0; at < size && shift < 32; shift += VARINT_BITS) {
		value |= (uint32_t)(table[at] & VARINT_MASK) << shift;
		if (!(table[at++] & VARINT_MORE))
			break;
	}
	return value & 1 ? -(int64_t)(value >> 1) : value >> 1;
}

/* From 3.11: an entry's first byte has its kind, and its length less one. */
static int64_t line_by_locations(const uint8_t *table, size_t size, int64_t line, uint32_t offset)
{
	for (size_t at = 0, end = 0; at < size; at++) {
		unsigned kind = table[at] >> 3 & 0xf;

		if (!(table[at] & ENTRY_START))
			continue;
		if (kind == KIND_NO_COLUMNS || kind == KIND_LONG)
			line += signed_varint(table, size, at + 1);
		else if (kind >= KIND_SAME_LINE && kind <= KIND_TWO_LINES_ON)
			line += kind - KIND_SAME_LINE;
		end += (size_t)UNIT_BYTES * ((table[at] & 7) + 1);
		if (offset < end)
			return kind == KIND_NO_LINE ? 0 : line;
	}
	return 0;
}

unsigned python_tables_line(unsigned minor, const uint8_t *table, size_t size, int32_t first_line,
			    uint32_t offset)
{
	int64_t line = minor <= 9  ? line_by_steps(table, size, first_line, offset) :
		       minor == 10 ? line_by_ranges(table, size, first_line, offset) :
				     line_by_locations(table, size, first_line, offset);

	return line > 0 && line <= INT32_MAX ? (unsigned)line : 0;
}

/* Here the high bits come first. */
static uint32_t next_varint(const uint8_t *table, size_t size, size_t *at)
{
	uint32_t value = 0;

	while (*at < size) {
		value = value << VARINT_BITS | (table[*at] & VARINT_MASK);
		if (!(table[(*at)++] & VARINT_MORE))
			break;
	}
	return value;
}

/* An entry is a start, a length, the handler's place, and the depth with a flag below it. */
unsigned python_tables_handler_depth(const uint8_t *table, size_t size, uint32_t offset)
{
	for (size_t at = 0; at < size;) {
		uint32_t entry[4];

		for (size_t i = 0; i < 4; i++)
			entry[i] = next_varint(table, size, &at);
		if (offset / UNIT_BYTES - entry[0] < entry[1])
			return entry[3] >> 1;
	}
	return 0;
}
