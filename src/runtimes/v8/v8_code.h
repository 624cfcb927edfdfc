/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * One piece of bytecode or generated code, with all that is needed to name a place in it.  Reading one takes
 * many reads of the target, so it is kept for as long as its stamp matches.
 */
#pragma once

#include "runtimes/v8/v8_function.h"
#include "runtimes/v8/v8_positions.h"

enum v8_code_kind { V8_BYTECODE, V8_BASELINE, V8_OPTIMIZED, V8_REGEXP, V8_STUB };

enum { V8_MAX_INLINED = 64 };

struct v8_inlining {
	struct v8_function function;
	struct v8_place call;
};

struct v8_code {
	uint64_t start; /* the BytecodeArray, or the first instruction */
	uint32_t size;
	enum v8_code_kind kind;
	struct v8_stamp stamp;

	uint64_t shared; /* its SharedFunctionInfo, or 0 */
	struct v8_function function;
	v8_positions positions;
	ARRAY(struct v8_inlining) inlinings;
	uint32_t exits; /* the offset of optimized code's exits, or 0: see v8_exits.h */
};

/* What a frame says of its code.  Each is 0 if the frame has no such slot. */
struct v8_clues {
	uint64_t closure, bytecode, feedback, regexp;
	uint64_t shared;			    /* that of the code which was last seen here */
	uint64_t sampled_shared, sampled_script_id; /* the closure's, as the sample was taken */
	bool is_regexp;
};

/* Whether the frame's bytecode is that of its closure. */
bool v8_code_matches_closure(struct v8_heap *heap, const struct v8_clues *clues);

/* Reads the bytecode of a frame.  False if its function cannot be found. */
bool v8_code_read_bytecode(struct v8_code *code, struct v8_functions *functions,
			   const struct v8_clues *clues);

/* The first instruction of the generated code that holds an address, or 0. */
uint64_t v8_code_find_start(struct v8_heap *heap, uint64_t address);

/* Reads generated code.  For baseline code and regular expressions the clues must lead to the rest. */
bool v8_code_read_generated(struct v8_code *code, struct v8_functions *functions, uint64_t start,
			    const struct v8_clues *clues);

/* Whether a frame leads to the code's function, if that has one. */
bool v8_code_fits(const struct v8_code *code, struct v8_heap *heap, const struct v8_clues *clues);

void v8_code_deinit(struct v8_code *code);

/* Roughly how much memory it holds. */
size_t v8_code_bytes(const struct v8_code *code);

/*
 * The functions at an offset, innermost first: at least one, and at most V8_MAX_INLINED.  An entry with no
 * function stands for some that are unknown.  The offset of a return address is that of the next instruction.
 */
size_t v8_code_describe(const struct v8_code *code, const struct v8_functions *functions, int64_t offset,
			bool is_return, struct source_frame *frames);
