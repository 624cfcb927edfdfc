/* SPDX-License-Identifier: GPL-3.0-or-later */
/* All that is particular to V8 on amd64: its frames, its registers and its instructions. */
#pragma once

#include <elf.h>

#include "arch/code.h"

enum {
	V8_AMD64_MACHINE = EM_X86_64,

	/* The slots of a frame, from its frame pointer: */
	V8_AMD64_RETURN_SLOT = 8,
	V8_AMD64_CALLER_SP = 16,
	V8_AMD64_REGEXP_SLOT = 32, /* the last argument of a regular expression's code */
	V8_AMD64_TYPE_SLOT = -8,   /* twice the frame's type; or the context, in a JavaScript frame */
	V8_AMD64_CLOSURE_SLOT = -16,
	V8_AMD64_EXIT_SP_SLOT = -16, /* in a frame that calls C++: its SP */
	V8_AMD64_ARGUMENT_COUNT_SLOT = -24,
	V8_AMD64_BYTECODE_SLOT = -32,
	V8_AMD64_OFFSET_SLOT = -40,   /* in the bytecode, as of the latest call */
	V8_AMD64_FEEDBACK_SLOT = -48, /* before node 22, baseline code has it in the slot of the offset */

	/* Registers, by DWARF number.  The first is set for a call, and the others within the interpreter. */
	V8_AMD64_CLOSURE_REGISTER = 5,
	V8_AMD64_OFFSET_REGISTER = 9,
	V8_AMD64_BYTECODE_REGISTER = 12,

	V8_AMD64_EXIT_BYTES = 4, /* the length of a call of the deoptimizer */
};

/* Reads a process's code. */
struct v8_amd64_reader {
	const struct arch *arch;
	bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
	void *context;
};

struct v8_amd64_frame {
	enum { V8_FRAME_BUILT, V8_FRAME_ABSENT, V8_FRAME_UNDECIDED } state;
	int64_t return_offset; /* from SP, of the return address, unless the frame is built */
};

/* Whether the frame pointer is that of the code at `pc`, or still or again that of its caller. */
struct v8_amd64_frame v8_amd64_find_frame(const struct v8_amd64_reader *reader, uint64_t pc);

bool v8_amd64_follows_call(const struct v8_amd64_reader *reader, uint64_t address);

/* Whether the handlers of bytecode return here, so that the frame is an interpreted function's. */
bool v8_amd64_follows_dispatch(const struct v8_amd64_reader *reader, uint64_t address);
