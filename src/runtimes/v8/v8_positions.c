/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_positions.h"

#include "base/macros.h"

enum { FUNCTION_ENTRY = -1 }; /* the offset that stands for a function's prologue */

/* Seven bits a byte, the lowest first. */
static bool take_number(const v8_bytes *table, size_t *at, uint64_t *number)
{
	*number = 0;
	for (unsigned shift = 0; shift < 64 && *at < table->count; shift += 7) {
		unsigned char byte = table->items[(*at)++];

		*number |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return true;
	}
	return false;
}

struct v8_place v8_positions_place(uint64_t bits)
{
	enum { CHARACTER_BITS = 30, INLINING_BITS = 16 };

	if (bits & 1) /* a line of V8's own source */
		return V8_NOWHERE;
	return (struct v8_place){ (int32_t)(bits >> 1 & ((1 << CHARACTER_BITS) - 1)) - 1,
				  (int32_t)(bits >> (1 + CHARACTER_BITS) & ((1 << INLINING_BITS) - 1)) - 1 };
}

/* An entry is two changes: of the offset, above some flags, and of the position, with its sign in bit 0. */
void v8_positions_decode(const struct v8_layout *layout, const v8_bytes *table, v8_positions *positions)
{
	unsigned flag_bits = layout->major >= 14 ? 2 : 1;
	uint64_t step, change, bits = 0;
	int64_t offset = FUNCTION_ENTRY;

	for (size_t at = 0; take_number(table, &at, &step) && take_number(table, &at, &change);) {
		if (step >> flag_bits > (uint64_t)(INT32_MAX - offset))
			return;
		offset += (int64_t)(step >> flag_bits);
		bits += change >> 1 ^ -(change & 1);
		array_push(positions, (struct v8_position){ (int32_t)offset, v8_positions_place(bits) });
	}
}

/* With its prefix, if it has one.  0 if it is unknown. */
static size_t bytecode_size(const struct v8_layout *layout, const v8_bytes *bytecode, size_t at)
{
	enum { PREFIXES = 4 }; /* Wide, ExtraWide, and the same two with a breakpoint */

	if (at >= bytecode->count)
		return 0;

	unsigned opcode = bytecode->items[at];

	if (opcode >= PREFIXES)
		return layout->bytecode_sizes[0][opcode];
	if (at + 1 == bytecode->count)
		return 0;

	size_t size = layout->bytecode_sizes[1 + opcode % 2][bytecode->items[at + 1]];

	return size + (size > 0);
}

/* The table has the length of the prologue, and then that of the code for each instruction of bytecode. */
void v8_positions_to_baseline(const struct v8_layout *layout, const v8_bytes *bytecode, const v8_bytes *table,
			      v8_positions *positions)
{
	uint64_t length, start = 0;
	size_t at = 0, done = 0, next = 0;

	for (int64_t offset = FUNCTION_ENTRY; take_number(table, &at, &length); start += length) {
		for (; done < positions->count && positions->items[done].offset <= offset; done++)
			positions->items[done].offset = (int32_t)start;
		if (length > INT32_MAX - start)
			break;
		if (next == bytecode->count)
			return;

		size_t size = bytecode_size(layout, bytecode, next);

		if (!size)
			break;
		offset = (int64_t)next;
		next += size;
	}
	positions->count = 0;
}

struct v8_place v8_positions_find(const v8_positions *positions, int64_t offset)
{
	size_t next = BISECT(i, positions->count, positions->items[i].offset <= offset);

	return next ? positions->items[next - 1].place : V8_NOWHERE;
}
