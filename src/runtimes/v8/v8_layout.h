/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Where one build of V8 keeps what wprof reads.  V8 describes most of it for debuggers, in integers whose
 * symbols start with "v8dbg_".  The rest depends on its version.  All offsets are in bytes.
 */
#pragma once

#include "symbols/image.h"

#define V8_VERSION_SYMBOL "_ZN2v88internal7Version6major_E"

enum { V8_OLDEST = 10, V8_NEWEST = 14 }; /* major versions: node 18 and node 26 */

/* The same in all these versions. */
enum {
	V8_WORD = 8,
	V8_MAP_TYPE = 12,
	V8_ARRAY_LENGTH = 8,
	V8_ARRAY_DATA = 16,
	V8_SHARED_DATA = 8, /* a SharedFunctionInfo's bytecode, or an object that leads to it */
	V8_SCRIPT_SOURCE = 8,
	V8_SCRIPT_NAME = 16,
	V8_SCRIPT_LINE_OFFSET = 24,
	V8_SCRIPT_ID = 64,

	V8_MAX_CODE_BYTES = 2 << 20, /* wprof reads no longer code */
	V8_OPCODES = 256,
	V8_OPERAND_SCALES = 3,
	V8_ABSENT = -1, /* in any member of struct v8_layout */
};

struct v8_layout {
	int major, minor, tagged_bytes;

	struct {
		int map, shared, scope_info, script, debug_info, bytecode, interpreter_data, code,
			instruction_stream;
	} type;

	struct {
		int entry, construct_entry, wasm, regexp;
	} frame_type;

	int function_shared;
	int shared_name, shared_script;
	int scope_first_variable; /* an index */
	int bytecode_data, bytecode_positions;

	/* The instructions follow the header of an InstructionStream, or in node 18 of the Code itself. */
	int instructions;
	int code_data, code_positions, code_flags, code_size;
	int baseline_kind;
	int deopt_literals, deopt_id, deopt_shared, deopt_inlinings; /* indexes */

	/* The length of each bytecode instruction; all 0 if the build does not tell. */
	unsigned char bytecode_sizes[V8_OPERAND_SCALES][V8_OPCODES];
};

/* False if wprof cannot read this build.  The version is set even so. */
bool v8_layout_read(struct v8_layout *layout, struct image *image);

/* The pointer to the object whose header the instructions at `start` follow. */
static inline uint64_t v8_layout_code_header(const struct v8_layout *layout, uint64_t start)
{
	return start - (uint64_t)layout->instructions + 1;
}
