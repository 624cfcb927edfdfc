/* SPDX-License-Identifier: GPL-3.0-or-later */
/* V8's objects, tables and machine code.  The input is the target's memory, and starts with a struct header.
 */
#include <assert.h>
#include <string.h>

#include "base/macros.h"
#include "runtimes/v8/v8_amd64.h"
#include "runtimes/v8/v8_code.h"

enum { ADDRESS = 0x10000, BUDGET_BYTES = 4 << 20, MAX_OFFSET = 128 };

struct header {
	uint8_t version, shared_name, first_variable, is_regexp;
	uint32_t pc, closure, bytecode, feedback, regexp;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_input(void *context, uint64_t address, void *buffer, size_t size)
{
	const struct code *memory = context;
	uint64_t skip = address - memory->address;

	if (skip > memory->size || size > memory->size - skip)
		return false;
	memcpy(buffer, memory->bytes + skip, size);
	return true;
}

static struct v8_layout make_layout(const struct header *header)
{
	struct v8_layout layout = {
		.major = V8_OLDEST + header->version % (V8_NEWEST - V8_OLDEST + 1),
		.type = { 128, 129, 130, 131, 132, 133, 134, 135, header->version ? 136 : V8_ABSENT },
		.function_shared = 8,
		.shared_name = header->shared_name,
		.shared_script = header->shared_name + 2 * V8_WORD,
		.scope_first_variable = header->first_variable,
		.bytecode_data = 32,
		.bytecode_positions = 24,
		.instructions = 32,
		.code_data = 8,
		.code_positions = 16,
		.code_flags = 32,
		.code_size = 36,
		.baseline_kind = 10,
		.deopt_literals = 0,
		.deopt_id = 1,
		.deopt_shared = 2,
		.deopt_inlinings = 3,
	};

	for (size_t scale = 0; scale < V8_OPERAND_SCALES; scale++)
		for (size_t opcode = 0; opcode < V8_OPCODES; opcode++)
			layout.bytecode_sizes[scale][opcode] = (unsigned char)(opcode % 4 << scale);
	return layout;
}

static void describe(struct v8_code *code, struct v8_functions *functions, const struct v8_clues *clues)
{
	struct source_frame frames[V8_MAX_INLINED];

	for (int offset = -1; offset < MAX_OFFSET && code->kind != V8_STUB; offset++) {
		size_t count = v8_code_describe(code, functions, offset, offset & 1, frames);

		assert(count >= 1 && count <= COUNT_OF(frames));
		assert(strlen(frames[count - 1].function) > 0 && !frames[count - 1].inlined);
	}
	v8_code_fits(code, functions->heap, clues);
	assert(v8_heap_matches(functions->heap, &code->stamp) || !functions->heap->budget_bytes);
	v8_code_deinit(code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct code memory = { ADDRESS, data, size };
	struct header header;

	if (!read_input(&memory, ADDRESS, &header, sizeof(header)))
		return 0;

	struct v8_layout layout = make_layout(&header);
	struct v8_clues clues = { .closure = header.closure,
				  .bytecode = header.bytecode,
				  .feedback = header.feedback,
				  .regexp = header.regexp,
				  .is_regexp = header.is_regexp };
	struct v8_amd64_reader reader = { arch_native(), read_input, &memory };
	struct v8_functions functions;
	struct v8_heap heap;
	struct v8_code code;

	v8_heap_init(&heap, &layout);
	heap.read = read_input;
	heap.context = &memory;
	heap.budget_bytes = BUDGET_BYTES;
	v8_functions_init(&functions, &heap);
	if (v8_code_read_bytecode(&code, &functions, &clues))
		describe(&code, &functions, &clues);

	uint64_t start = v8_code_find_start(&heap, header.pc);

	if (start && v8_code_read_generated(&code, &functions, start, &clues))
		describe(&code, &functions, &clues);
	v8_amd64_find_frame(&reader, header.pc);
	v8_amd64_follows_call(&reader, header.pc);
	v8_amd64_follows_dispatch(&reader, header.pc);
	v8_code_matches_closure(&heap, &clues);
	v8_functions_deinit(&functions);
	v8_heap_deinit(&heap);
	return 0;
}
