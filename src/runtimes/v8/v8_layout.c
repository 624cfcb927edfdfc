/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_layout.h"

#include "base/text.h"
#include "symbols/exports.h"
#include "symbols/raw_table.h"

#define PREFIX "v8dbg_"
#define BYTECODE_SIZES "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
#define AT(member) offsetof(struct v8_layout, member)

enum { MAX_VALUE = 4096 };

/* A name that ends in "__" is followed by the name of a type, which varies. */
static const struct constant {
	const char *name;
	size_t member;
	bool optional;
} constants[] = {
	{ "TaggedSize", AT(tagged_bytes) },
	{ "type_Map__", AT(type.map) },
	{ "type_SharedFunctionInfo__", AT(type.shared) },
	{ "type_ScopeInfo__", AT(type.scope_info) },
	{ "type_Script__", AT(type.script) },
	{ "type_DebugInfo__", AT(type.debug_info) },
	{ "type_BytecodeArray__", AT(type.bytecode) },
	{ "type_InterpreterData__", AT(type.interpreter_data) },
	{ "type_Code__", AT(type.code) },
	{ "type_InstructionStream__", AT(type.instruction_stream), true },
	{ "frametype_EntryFrame", AT(frame_type.entry) },
	{ "frametype_ConstructEntryFrame", AT(frame_type.construct_entry) },
	{ "frametype_WasmFrame", AT(frame_type.wasm), true },
	{ "frametype_IrregexpFrame", AT(frame_type.regexp), true },
	{ "class_JSFunction__shared__", AT(function_shared) },
	{ "class_SharedFunctionInfo__name_or_scope_info__", AT(shared_name) },
	{ "scopeinfo_idx_first_vars", AT(scope_first_variable) },
	{ "class_BytecodeArray__data__", AT(bytecode_data) },
	{ "CodeKindBaseline", AT(baseline_kind) },
	{ "class_Code__instruction_start__", AT(instructions), true },
	{ "class_Code__flags__", AT(code_flags), true },
	{ "class_Code__instruction_size__", AT(code_size), true },
	{ "DeoptimizationDataLiteralArrayIndex", AT(deopt_literals), true },
	{ "DeoptimizationDataOptimizationIdIndex", AT(deopt_id), true },
	{ "DeoptimizationDataInliningPositionsIndex", AT(deopt_inlinings), true },
};

struct constant_search {
	struct v8_layout *layout;
	const struct image *image;
};

static int *member_of(struct v8_layout *layout, const struct constant *constant)
{
	return (int *)((char *)layout + constant->member);
}

/* A variable that has no bytes in the file is 0. */
static int value_of(const struct image *image, const struct symbol *symbol)
{
	int32_t value = 0;
	const void *bytes = image_bytes(image, symbol->address, sizeof(value));

	if (bytes)
		memcpy(&value, bytes, sizeof(value));
	return symbol->name && value >= 0 && value < MAX_VALUE ? value : V8_ABSENT;
}

static void take_constant(void *context, const struct symbol *symbol)
{
	const struct constant_search *search = context;

	for (size_t i = 0; i < COUNT_OF(constants); i++) {
		const char *name = symbol->name + strlen(PREFIX), *wanted = constants[i].name;

		if (wanted[strlen(wanted) - 1] == '_' ? text_starts_with(name, wanted) :
							!strcmp(name, wanted))
			*member_of(search->layout, &constants[i]) = value_of(search->image, symbol);
	}
}

static void set_if_absent(int *member, int value)
{
	if (*member == V8_ABSENT)
		*member = value;
}

static void add_undescribed(struct v8_layout *layout)
{
	bool has_trusted_space = layout->major >= 12;

	layout->shared_script = layout->shared_name + 2 * V8_WORD;
	layout->bytecode_positions = has_trusted_space ? 24 : 32;
	layout->code_data = has_trusted_space ? 8 : 16;
	layout->code_positions = layout->code_data + V8_WORD;
	if (layout->type.instruction_stream != V8_ABSENT)
		layout->instructions = has_trusted_space ? 32 : 16;
	set_if_absent(&layout->code_flags, 48);
	set_if_absent(&layout->code_size, 56);
	set_if_absent(&layout->deopt_literals, 2);
	set_if_absent(&layout->deopt_id, 5);
	set_if_absent(&layout->deopt_inlinings, 7);
	layout->deopt_shared = layout->deopt_id + 1;
}

/* From node 24 on the table is not exported. */
static struct symbol find_bytecode_sizes(struct image *image)
{
	struct symbol symbol = exports_find(image, BYTECODE_SIZES);
	struct raw_table all = raw_table_of_section(image->file, ".symtab");
	Elf64_Sym entry;

	for (size_t i = 0; !symbol.name && raw_table_read(&all, i, &entry); i++) {
		struct symbol other = raw_table_symbol(&all, &entry);

		if (other.name && strcmp(other.name, BYTECODE_SIZES) == 0)
			symbol = other;
	}
	return symbol;
}

static void read_bytecode_sizes(struct v8_layout *layout, struct image *image)
{
	struct symbol table = find_bytecode_sizes(image);
	size_t count = table.size / V8_OPERAND_SCALES;
	const unsigned char *sizes = image_bytes(image, table.address, table.size);

	for (size_t scale = 0; sizes && count <= V8_OPCODES && scale < V8_OPERAND_SCALES; scale++)
		memcpy(layout->bytecode_sizes[scale], sizes + scale * count, count);
}

bool v8_layout_read(struct v8_layout *layout, struct image *image)
{
	struct symbol major = exports_find(image, V8_VERSION_SYMBOL);
	struct symbol minor = exports_find(image, "_ZN2v88internal7Version6minor_E");

	*layout = (struct v8_layout){ value_of(image, &major), value_of(image, &minor) };
	if (layout->major < V8_OLDEST || layout->major > V8_NEWEST)
		return false;
	for (size_t i = 0; i < COUNT_OF(constants); i++)
		*member_of(layout, &constants[i]) = V8_ABSENT;
	exports_each(image, PREFIX, take_constant, &(struct constant_search){ layout, image });
	for (size_t i = 0; i < COUNT_OF(constants); i++)
		if (!constants[i].optional && *member_of(layout, &constants[i]) == V8_ABSENT)
			return false;
	add_undescribed(layout);
	read_bytecode_sizes(layout, image);
	return layout->tagged_bytes == V8_WORD && layout->instructions != V8_ABSENT;
}
