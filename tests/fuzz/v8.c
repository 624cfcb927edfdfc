/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * V8's objects, tables and machine code, and walks through its frames.  The input is the target's memory.  It
 * starts with a struct header, and may end with a stack and a struct trailer.
 */
#include <assert.h>
#include <string.h>

#include "fake_target.h"
#include "runtimes/v8/v8_amd64.h"
#include "runtimes/v8/v8_ops.h"
#include "runtimes/v8/v8_process.h"
#include "unwind/unwind.h"

enum { ADDRESS = FAKE_BASE, BUDGET_BYTES = 4 << 20, MAX_OFFSET = 128 };
enum { BUILTINS = 0x20000, ORIGINS = 3, WALKS = 3 };

struct header {
	uint8_t version, shared_name, first_variable, is_regexp;
	uint32_t pc, closure, bytecode, feedback, regexp;
};

struct trailer {
	uint32_t pc, sp, fp;
	struct fake_change change;
	uint8_t origin, has_stack;
} __attribute__((packed));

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
		.frame_type = { 1, 2, 3, 4 },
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

/* The input is also the code of the builtins, in an image that has no file. */
static void add_engine(struct unwind_process *process, const struct v8_layout *layout)
{
	struct v8_process *v8 = process->runtimes.items[0].process;
	struct image *image = address_space_find_code(process->space, BUILTINS).image;

	image->arch = arch_native();
	image->script_runtime = true;
	array_push(&image->segments,
		   (struct image_segment){ { 0, fake.bytes, fake.size }, .executable = true });
	v8->engine = xmemdup(&(struct v8_engine){ image, *layout }, sizeof(*v8->engine));
	v8_cache_init(&v8->engine->cache, &v8->engine->layout, &process->unwinder->reader);
	v8->space_version = address_space_version(process->space);
	v8->function_shared = layout->function_shared;
	v8->shared_script = layout->shared_script;
}

static void walk_stack(struct unwind_thread *thread, const struct header *header,
		       const struct trailer *trailer)
{
	static unsigned char bytes[SNAPSHOT_MAX_BYTES];
	struct unwind_process *process = thread->process;
	const struct arch *arch = arch_native();
	struct snapshot snapshot = { FAKE_PID,
				     FAKE_PID,
				     trailer->origin % ORIGINS,
				     arch,
				     .maps = address_space_maps(process->space),
				     .bytes = bytes };

	if (snapshot.origin != SNAPSHOT_BLOCKED) {
		registers_set(&snapshot.registers, V8_AMD64_CLOSURE_REGISTER, header->closure);
		registers_set(&snapshot.registers, V8_AMD64_BYTECODE_REGISTER, header->bytecode);
		registers_set(&snapshot.registers, V8_AMD64_OFFSET_REGISTER, header->regexp);
		registers_set(&snapshot.registers, arch->fp, trailer->fp);
	}
	registers_set(&snapshot.registers, arch->pc, trailer->pc);
	registers_set(&snapshot.registers, arch->sp, trailer->sp);
	fake_allow_reads();
	snapshot_copy(&snapshot, trailer->sp, fake.size - (trailer->sp - ADDRESS) % fake.size);
	v8_ops.copy_from_stack(process->runtimes.items[0].process, &snapshot);
	fake_check_stack(process->unwinder, unwind(thread, &snapshot));
}

static void walk_stacks(const struct code *memory, const struct header *header, const struct trailer *trailer)
{
	static const struct runtime_ops *const runtimes[] = { &v8_ops, NULL };
	struct fake_process target;

	fake_process_init(&target, "10000-18000 r-xp 0 00:00 0 \n20000-30000 r-xp 0 08:01 1 /nonexistent\n",
			  runtimes);

	struct v8_layout layout = make_layout(header);

	fake_begin(memory->bytes, memory->size, trailer->change);
	address_space_update(target.process->space, target.maps, FAKE_PID);
	add_engine(target.process, &layout);
	/* The later walks find the first one's caches. */
	for (int i = 0; i < WALKS; i++)
		walk_stack(target.thread, header, trailer);
	fake_process_deinit(&target);
	fake_end();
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

	struct trailer trailer;

	if (read_input(&memory, ADDRESS + size - sizeof(trailer), &trailer, sizeof(trailer)) &&
	    trailer.has_stack == 1 && arch_native()->elf_machine == V8_AMD64_MACHINE)
		walk_stacks(&memory, &header, &trailer);
	return 0;
}
