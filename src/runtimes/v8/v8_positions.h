/* SPDX-License-Identifier: GPL-3.0-or-later */
/* V8's tables that lead from an offset in bytecode or machine code to a place in a script. */
#pragma once

#include "runtimes/v8/v8_heap.h"

struct v8_place {
	int32_t character; /* the offset in the script, or -1 */
	int32_t inlining;  /* which inlined call it lies in, or -1 */
};

#define V8_NOWHERE ((struct v8_place){ -1, -1 })

/* In rising order of offset.  Each holds up to the next. */
typedef ARRAY(struct v8_position {
	int32_t offset;
	struct v8_place place;
}) v8_positions;

/* Takes apart a SourcePosition. */
struct v8_place v8_positions_place(uint64_t bits);

/* Adds the entries of a source position table, as far as it makes sense. */
void v8_positions_decode(const struct v8_layout *layout, const v8_bytes *table, v8_positions *positions);

/* Turns the positions of bytecode into those of its baseline code, by that code's bytecode offset table. */
void v8_positions_to_baseline(const struct v8_layout *layout, const v8_bytes *bytecode, const v8_bytes *table,
			      v8_positions *positions);

struct v8_place v8_positions_find(const v8_positions *positions, int64_t offset);
