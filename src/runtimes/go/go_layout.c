/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_layout.h"

#include <string.h>

#include "base/macros.h"
#include "runtimes/go/go_cpu.h"

/* A type descriptor: offsets in bytes, and then indexes of words. */
enum { TYPE_KIND = 23, TYPE_NAME = 40, KIND_MASK = 31, KIND_STRUCT = 25 };
enum { TYPE_SIZE = 0, POINTER_ELEMENT = 6, STRUCT_FIELDS = 7, STRUCT_FIELD_COUNT = 8, TYPE_WORDS = 9 };

/* The words of a struct's field. */
enum { FIELD_NAME, FIELD_TYPE, FIELD_OFFSET, FIELD_WORDS };

enum { GUARD_OFFSET = 16, MAX_FIELDS = 256, MAX_CODE_BYTES = 4096 };

static const struct {
	const char *name, *inner; /* `inner` is a member of the field */
	uint16_t size;
} paths[GO_FIELD_COUNT] = {
	[GO_G_STACK_LOW] = { "stack", "lo", 8 },
	[GO_G_STACK_HIGH] = { "stack", "hi", 8 },
	[GO_G_M] = { "m", NULL, 8 },
	[GO_G_SAVED_SP] = { "sched", "sp", 8 },
	[GO_G_SAVED_PC] = { "sched", "pc", 8 },
	[GO_G_SAVED_LR] = { "sched", "lr", 8 },
	[GO_G_CALL_SP] = { "syscallsp", NULL, 8 },
	[GO_G_CALL_PC] = { "syscallpc", NULL, 8 },
	[GO_G_STATUS] = { "atomicstatus", NULL, 4 },
	[GO_G_REASON] = { "waitreason", NULL, 1 },
	[GO_G_LOCKED_M] = { "lockedm", NULL, 8 },
	[GO_G_START_PC] = { "startpc", NULL, 8 },
	[GO_M_G0] = { "g0", NULL, 8 },
	[GO_M_TID] = { "procid", NULL, 8 },
	[GO_M_CURRENT_G] = { "curg", NULL, 8 },
	[GO_M_LOCKED_G] = { "lockedg", NULL, 8 },
	[GO_M_NEXT] = { "alllink", NULL, 8 },
	[GO_M_C_CALLS] = { "ncgo", NULL, 4 },
	[GO_M_C_CALLS_MADE] = { "ncgocall", NULL, 8 },
	[GO_M_VDSO_SP] = { "vdsoSP", NULL, 8 },
	[GO_M_VDSO_PC] = { "vdsoPC", NULL, 8 },
};

struct go_member {
	uint64_t offset, type;
};

/* A name is a byte of flags, a length and the text. */
static bool name_is(const struct go_module *module, uint64_t address, const char *text)
{
	size_t length = strlen(text);
	const unsigned char *name = image_bytes(module->image, address, 2 + length);

	return name && name[1] == length && !memcmp(name + 2, text, length);
}

/* Finds the descriptor of runtime.g.  A type shares its name with the pointer to it, star included. */
static uint64_t find_g_type(const struct go_module *module)
{
	struct image_span types = image_span_at(module->image, module->types);

	for (size_t at = 0; at + TYPE_KIND < types.size; at += sizeof(uint64_t))
		if ((types.bytes[at + TYPE_KIND] & KIND_MASK) == KIND_STRUCT &&
		    name_is(module, module->types + go_number(types, at + TYPE_NAME, 4), "*runtime.g"))
			return module->types + at;
	return 0;
}

static bool find_member(const struct go_module *module, uint64_t type, const char *name,
			struct go_member *member)
{
	uint64_t words[TYPE_WORDS], fields[MAX_FIELDS * FIELD_WORDS];

	if (!go_module_words(module, type, words, TYPE_WORDS) || words[STRUCT_FIELD_COUNT] > MAX_FIELDS)
		return false;
	size_t count = words[STRUCT_FIELD_COUNT] * FIELD_WORDS;

	if (!go_module_words(module, go_module_pointer(module, words[STRUCT_FIELDS]), fields, count))
		return false;
	for (const uint64_t *field = fields; field < fields + count; field += FIELD_WORDS) {
		if (name_is(module, go_module_pointer(module, field[FIELD_NAME]), name)) {
			*member = (struct go_member){ field[FIELD_OFFSET],
						      go_module_pointer(module, field[FIELD_TYPE]) };
			return true;
		}
	}
	return false;
}

/* One word of a type's descriptor, or 0. */
static uint64_t type_word(const struct go_module *module, uint64_t type, size_t index)
{
	uint64_t word;

	return go_module_words(module, type + index * sizeof(word), &word, 1) ? word : 0;
}

static bool find_field(struct go_layout *layout, const struct go_module *module, uint64_t type,
		       unsigned shift, enum go_field field)
{
	size_t *bytes = field < GO_M_G0 ? &layout->g_bytes : &layout->m_bytes;
	struct go_member outer, inner;

	if (!find_member(module, type, paths[field].name, &outer))
		return false;
	inner = (struct go_member){ .type = outer.type };
	if (paths[field].inner && !find_member(module, outer.type, paths[field].inner, &inner))
		return false;
	uint64_t offset = (outer.offset >> shift) + (inner.offset >> shift);
	uint16_t size = paths[field].size;

	if (type_word(module, inner.type, TYPE_SIZE) != size ||
	    offset > GO_MAX_STRUCT_BYTES - sizeof(uint64_t))
		return false;
	layout->fields[field].offset = (uint16_t)offset;
	layout->fields[field].size = size;
	*bytes = MAX(*bytes, offset + size);
	return true;
}

static bool find_fields(struct go_layout *layout, const struct go_module *module)
{
	uint64_t g = find_g_type(module);
	struct go_member guard, m_pointer;

	if (!find_member(module, g, "stackguard0", &guard) || !find_member(module, g, "m", &m_pointer))
		return false;
	uint64_t m = go_module_pointer(module, type_word(module, m_pointer.type, POINTER_ELEMENT));
	/* Go 1.18 doubles each offset, which shows in stackguard0: all releases have it in one place. */
	unsigned shift = guard.offset == GUARD_OFFSET << 1;

	if (guard.offset >> shift != GUARD_OFFSET)
		return false;
	for (enum go_field field = 0; field < GO_FIELD_COUNT; field++)
		if (!find_field(layout, module, field < GO_M_G0 ? g : m, shift, field))
			return false;
	return true;
}

static void add_candidate(struct go_candidates *candidates, uint64_t address)
{
	for (unsigned i = 0; i < candidates->count; i++)
		if (candidates->addresses[i] == address)
			return;
	if (candidates->count < GO_MAX_CANDIDATES)
		candidates->addresses[candidates->count++] = address;
}

/* The variables that a function's instructions name relative to PC. */
static bool find_operands(struct go_candidates *candidates, const struct go_table *table, const char *name)
{
	const struct go_module *module = &table->module;
	struct go_function function;

	if (!go_table_find_name(table, name, &function))
		return false;
	struct image_span span = image_span_at(module->image, function.entry);
	struct code code = { span.address, span.bytes,
			     MIN(span.size, MIN(function.end - function.entry, MAX_CODE_BYTES)) };

	for (size_t at = 0; at < code.size; at++) {
		uint64_t target = go_cpu_variable_operand(code, code.address + at);

		if (target && target >= module->bss && target < module->bss_end)
			add_candidate(candidates, target);
	}
	return candidates->count;
}

/* Copies an array of Go strings of unknown length.  No g refers to the garbage past its end. */
static void read_reasons(struct go_layout *layout, const struct go_module *module, struct image_span span)
{
	uint64_t words[2 * GO_MAX_REASONS];
	size_t count = MIN(GO_MAX_REASONS, span.size / (2 * sizeof(uint64_t)));

	memset(layout->reasons, 0, sizeof(layout->reasons));
	if (!go_module_words(module, span.address, words, 2 * count))
		return;
	for (size_t i = 0; i < count; i++) {
		size_t length = MIN(words[2 * i + 1], GO_REASON_SIZE - 1);
		const void *text =
			image_bytes(module->image, go_module_pointer(module, words[2 * i]), length);

		if (text)
			memcpy(layout->reasons[i], text, length);
	}
}

/* runtime.waitReasonStrings is known by its first three strings, of which the first is empty. */
static void find_reasons(struct go_layout *layout, const struct go_module *module)
{
	static const char second[] = "GC assist marking", third[] = "IO wait";
	unsigned tries = 0;

	array_each(segment, &module->image->segments) {
		struct image_span data = segment->span;

		for (size_t at = 0; segment->writable && at < data.size && tries < GO_MAX_CANDIDATES;
		     at += 8) {
			if (go_number(data, at + 24, 8) != strlen(second) ||
			    go_number(data, at + 40, 8) != strlen(third) || go_number(data, at + 8, 8))
				continue;
			read_reasons(layout, module, image_span_at(module->image, data.address + at));
			if (!strcmp(layout->reasons[1], second))
				return;
			tries++;
		}
	}
	memset(layout->reasons, 0, sizeof(layout->reasons));
}

/* runtime.allm and runtime.allgs are among the variables of the functions that add to them. */
bool go_layout_find(struct go_layout *layout, const struct go_table *table)
{
	memset(layout, 0, sizeof(*layout));
	if (table->module.word_size != sizeof(uint64_t) || !find_fields(layout, &table->module) ||
	    !find_operands(&layout->all_m, table, "runtime.mcommoninit") ||
	    !find_operands(&layout->all_g, table, "runtime.allgadd"))
		return false;
	find_reasons(layout, &table->module);
	return true;
}

uint64_t go_layout_field(const struct go_layout *layout, const void *copy, enum go_field field)
{
	uint64_t value = 0;

	memcpy(&value, (const char *)copy + layout->fields[field].offset, layout->fields[field].size);
	return value;
}
