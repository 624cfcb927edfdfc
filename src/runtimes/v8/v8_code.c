/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_code.h"

#include <string.h>

#include "base/text.h"
#include "runtimes/v8/v8_exits.h"

enum { HEADER_ALIGNMENT = 16, STREAM_CODE = 8, KIND_MASK = 15, OLD_REGEXP_KIND = 3 };
enum { FIRST_SEARCH_BYTES = 1024, MAX_SEARCH_STEP_BYTES = 4096 };
enum { FEEDBACK_SHARED = 24, WRAPPED_OBJECT = 8, WEAK_BIT = 2, MAX_INLININGS = 1024 };

struct inlining_position {
	uint64_t call;
	int32_t literal, padding; /* -1 is the outermost function */
};

static void read_positions(struct v8_heap *heap, uint64_t array, v8_positions *positions)
{
	v8_bytes table = { 0 };

	if (v8_heap_bytes(heap, array, V8_ARRAY_DATA, &table))
		v8_positions_decode(heap->layout, &table, positions);
	array_deinit(&table);
}

/* A closure's map is not checked: one that has just been moved has a forwarding address in its place. */
static uint64_t shared_of(struct v8_heap *heap, uint64_t closure)
{
	uint64_t shared = v8_heap_field(heap, closure, heap->layout->function_shared);

	return v8_heap_type(heap, shared) == heap->layout->type.shared ? shared : 0;
}

bool v8_code_matches_closure(struct v8_heap *heap, const struct v8_clues *clues)
{
	return clues->bytecode &&
	       v8_function_bytecode(heap, shared_of(heap, clues->closure)) == clues->bytecode;
}

/*
 * The function that has this bytecode or baseline code, or 0.  Neither points back to it.  A new closure is
 * soon moved, so there are other ways to it.
 */
static uint64_t owner_of(struct v8_heap *heap, uint64_t code, const struct v8_clues *clues)
{
	const uint64_t holders[] = { clues->shared, clues->sampled_shared, clues->closure, clues->feedback };
	const int offsets[] = { 0, 0, heap->layout->function_shared, FEEDBACK_SHARED };

	for (size_t i = 0; code && i < COUNT_OF(holders); i++) {
		uint64_t shared = offsets[i] ? v8_heap_field(heap, holders[i], offsets[i]) : holders[i];

		if (v8_heap_type(heap, shared) == heap->layout->type.shared &&
		    (v8_heap_field(heap, shared, V8_SHARED_DATA) == code ||
		     v8_function_bytecode(heap, shared) == code))
			return shared;
	}
	return 0;
}

static bool read_function(struct v8_code *code, struct v8_functions *functions, uint64_t bytecode)
{
	struct v8_heap *heap = functions->heap;

	code->function = v8_function_read(functions, code->shared);
	if (!code->function.name)
		return false;
	read_positions(heap, v8_heap_field(heap, bytecode, heap->layout->bytecode_positions),
		       &code->positions);
	return v8_function_stamp(heap, &code->stamp, code->shared);
}

bool v8_code_read_bytecode(struct v8_code *code, struct v8_functions *functions, const struct v8_clues *clues)
{
	struct v8_heap *heap = functions->heap;

	*code = (struct v8_code){ clues->bytecode, .kind = V8_BYTECODE,
				  .shared = owner_of(heap, clues->bytecode, clues) };
	if (read_function(code, functions, code->start)) {
		code->size = (uint32_t)v8_smi(v8_heap_field(heap, code->start, V8_ARRAY_LENGTH));
		return true;
	}
	v8_code_deinit(code);
	return false;
}

/* The Code object that describes the instructions, or 0. */
static uint64_t object_of(struct v8_heap *heap, uint64_t start)
{
	uint64_t object = v8_layout_code_header(heap->layout, start);

	if (heap->layout->type.instruction_stream != V8_ABSENT)
		object = v8_heap_field(heap, object, STREAM_CODE);
	return v8_heap_type(heap, object) == heap->layout->type.code ? object : 0;
}

static uint32_t size_of(struct v8_heap *heap, uint64_t object)
{
	return (uint32_t)v8_heap_field(heap, object, heap->layout->code_size);
}

/* Searches backwards for a header, which starts with a map of the right type. */
uint64_t v8_code_find_start(struct v8_heap *heap, uint64_t address)
{
	const struct v8_layout *layout = heap->layout;
	int type = layout->type.instruction_stream == V8_ABSENT ? layout->type.code :
								  layout->type.instruction_stream;
	uint64_t words[MAX_SEARCH_STEP_BYTES / V8_WORD];
	uint64_t end = address - address % HEADER_ALIGNMENT, step = FIRST_SEARCH_BYTES;

	/* The steps grow to a page, and are aligned: the page below the header may be unreadable. */
	for (; end && address - end < V8_MAX_CODE_BYTES; step = MIN(2 * step, MAX_SEARCH_STEP_BYTES)) {
		uint64_t low = (end - 1) & -step;

		if (!v8_heap_read(heap, low, words, end - low))
			return 0;
		while (end > low) {
			end -= HEADER_ALIGNMENT;

			uint64_t map = words[(end - low) / V8_WORD];
			uint64_t start = end + (uint64_t)layout->instructions;

			if (v8_is_pointer(map) && v8_heap_map_type(heap, map) == type)
				return address - start < size_of(heap, object_of(heap, start)) ? start : 0;
		}
	}
	return 0;
}

static bool read_baseline(struct v8_code *code, struct v8_functions *functions, uint64_t object,
			  const struct v8_clues *clues)
{
	struct v8_heap *heap = functions->heap;
	const struct v8_layout *layout = heap->layout;
	v8_bytes bytecode = { 0 }, table = { 0 };

	code->shared = owner_of(heap, object, clues);

	uint64_t array = v8_function_bytecode(heap, code->shared);

	if (!read_function(code, functions, array))
		return false;
	if (v8_heap_bytes(heap, array, layout->bytecode_data, &bytecode) &&
	    v8_heap_bytes(heap, v8_heap_field(heap, object, layout->code_positions), V8_ARRAY_DATA, &table))
		v8_positions_to_baseline(layout, &bytecode, &table, &code->positions);
	else
		code->positions.count = 0;
	array_deinit(&bytecode);
	array_deinit(&table);
	return true;
}

static bool read_inlinings(struct v8_code *code, struct v8_functions *functions, uint64_t data)
{
	struct v8_heap *heap = functions->heap;
	uint64_t literals = v8_heap_element(heap, data, heap->layout->deopt_literals);
	struct inlining_position position;
	v8_bytes table = { 0 };
	bool ok = v8_heap_bytes(heap, v8_heap_element(heap, data, heap->layout->deopt_inlinings),
				V8_ARRAY_DATA, &table);

	for (size_t i = 0; ok && i < MIN(table.count / sizeof(position), MAX_INLININGS); i++) {
		memcpy(&position, table.items + i * sizeof(position), sizeof(position));

		uint64_t shared = v8_heap_element(heap, literals, position.literal) & ~(uint64_t)WEAK_BIT;
		struct v8_function function =
			position.literal == -1 ? code->function : v8_function_read(functions, shared);

		array_push(&code->inlinings,
			   (struct v8_inlining){ function, v8_positions_place(position.call) });
	}
	array_deinit(&table);
	return ok;
}

static bool read_optimized(struct v8_code *code, struct v8_functions *functions, uint64_t object,
			   UNUSED const struct v8_clues *clues)
{
	struct v8_heap *heap = functions->heap;
	const struct v8_layout *layout = heap->layout;
	uint64_t data = v8_heap_field(heap, object, layout->code_data);
	uint64_t shared = v8_heap_element(heap, data, layout->deopt_shared);

	if (v8_heap_type(heap, shared) != layout->type.shared)
		shared = v8_heap_field(heap, shared, WRAPPED_OBJECT);
	code->shared = shared;
	code->function = v8_function_read(functions, shared);
	read_positions(heap, v8_heap_field(heap, object, layout->code_positions), &code->positions);
	code->exits = v8_exits_add_positions(heap, object, data, code->start, code->size, &code->positions);
	return code->function.name && read_inlinings(code, functions, data) &&
	       v8_heap_stamp(heap, &code->stamp, data, V8_ARRAY_DATA + layout->deopt_id * V8_WORD, V8_WORD);
}

/*
 * The pattern of a regular expression, or 0.  Its code is passed the expression's data, or before node 24
 * the JSRegExp that has it.  The data must point to the code, or in node 22 to its wrapper.
 */
static uint64_t pattern_of(struct v8_heap *heap, uint64_t object, uint64_t regexp)
{
	enum { REGEXP_DATA = 24, CODE_WRAPPER = 24, DATA_BYTES = 64 };
	bool is_array = heap->layout->major < 13;
	uint64_t data = is_array ? v8_heap_field(heap, regexp, REGEXP_DATA) : regexp;

	if (heap->layout->major == 12)
		object = v8_heap_field(heap, object, CODE_WRAPPER);
	for (int offset = 0; object && offset < DATA_BYTES; offset += V8_WORD)
		if (v8_heap_field(heap, data, offset) == object)
			return v8_heap_field(heap, data, is_array ? 24 : 16);
	return 0;
}

static bool read_regexp(struct v8_code *code, struct v8_functions *functions, uint64_t object,
			const struct v8_clues *clues)
{
	enum { MAX_PATTERN_WIDTH = 80 };
	AUTO_FREE char *pattern =
		v8_heap_string(functions->heap, pattern_of(functions->heap, object, clues->regexp));

	if (!pattern)
		return false;

	AUTO_FREE char *shown = text_shorten(pattern, MAX_PATTERN_WIDTH, TEXT_CUT_END);
	AUTO_FREE char *name = xasprintf("RegExp /%s/", shown);

	code->function = v8_function_named(functions, name);
	return true;
}

/* The kinds of optimized code come last, after that of baseline code. */
static enum v8_code_kind kind_of(struct v8_heap *heap, uint64_t object, const struct v8_clues *clues)
{
	const struct v8_layout *layout = heap->layout;
	int kind = (int)(v8_heap_field(heap, object, layout->code_flags) & KIND_MASK);

	if (kind >= layout->baseline_kind)
		return kind == layout->baseline_kind ? V8_BASELINE : V8_OPTIMIZED;
	return clues->is_regexp || (layout->major < 14 && kind == OLD_REGEXP_KIND) ? V8_REGEXP : V8_STUB;
}

bool v8_code_read_generated(struct v8_code *code, struct v8_functions *functions, uint64_t start,
			    const struct v8_clues *clues)
{
	static bool (*const readers[])(struct v8_code *, struct v8_functions *, uint64_t,
				       const struct v8_clues *) = {
		[V8_BASELINE] = read_baseline,
		[V8_OPTIMIZED] = read_optimized,
		[V8_REGEXP] = read_regexp,
		[V8_STUB] = NULL,
	};
	struct v8_heap *heap = functions->heap;
	uint64_t object = object_of(heap, start);

	*code = (struct v8_code){ start, size_of(heap, object), kind_of(heap, object, clues) };
	if (v8_heap_stamp(heap, &code->stamp, v8_layout_code_header(heap->layout, start), 0,
			  V8_STAMP_RANGE_BYTES) &&
	    v8_heap_stamp(heap, &code->stamp, object, heap->layout->code_data, 2 * (size_t)V8_WORD) &&
	    (!readers[code->kind] || readers[code->kind](code, functions, object, clues)))
		return true;
	v8_code_deinit(code);
	return false;
}

bool v8_code_fits(const struct v8_code *code, struct v8_heap *heap, const struct v8_clues *clues)
{
	uint64_t script = v8_heap_field(heap, code->shared, heap->layout->shared_script);

	if (script && clues->sampled_script_id &&
	    v8_heap_field(heap, script, V8_SCRIPT_ID) != clues->sampled_script_id)
		return false;
	return !code->shared || clues->sampled_shared == code->shared ||
	       shared_of(heap, clues->closure) == code->shared ||
	       (code->kind != V8_OPTIMIZED &&
		v8_heap_field(heap, clues->feedback, FEEDBACK_SHARED) == code->shared);
}

void v8_code_deinit(struct v8_code *code)
{
	array_deinit(&code->positions);
	array_deinit(&code->inlinings);
}

size_t v8_code_bytes(const struct v8_code *code)
{
	return sizeof(*code) + code->positions.capacity * sizeof(struct v8_position) +
	       code->inlinings.capacity * sizeof(struct v8_inlining);
}

size_t v8_code_describe(const struct v8_code *code, const struct v8_functions *functions, int64_t offset,
			bool is_return, struct source_frame *frames)
{
	bool is_replaced = code->exits && offset >= code->exits;
	struct v8_place place = v8_positions_find(&code->positions, offset - (is_return && !is_replaced));
	bool may_lack_frames = is_return && code->inlinings.count && !code->positions.count;
	size_t count = 0;

	while (place.inlining >= 0 && (size_t)place.inlining < code->inlinings.count &&
	       count < V8_MAX_INLINED - 2) {
		const struct v8_inlining *inlining = &code->inlinings.items[place.inlining];

		frames[count] = inlining->function.name ?
					v8_function_describe(functions, inlining->function, place.character) :
					(struct source_frame){ 0 };
		frames[count++].inlined = true;
		place = inlining->call;
	}
	if (place.inlining >= 0 || may_lack_frames) {
		frames[count++] = (struct source_frame){ 0 };
		place = V8_NOWHERE;
	}
	frames[count] = v8_function_describe(functions, code->function, place.character);
	return count + 1;
}
