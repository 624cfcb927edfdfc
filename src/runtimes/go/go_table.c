/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/go/go_table.h"

#include <string.h>

#include "base/alloc.h"
#include "runtimes/go/go_cpu.h"

enum { MAX_NAME = 4096, MAX_INLINE_DEPTH = 256 };

/* How many inlining trees must be consistent before a candidate for their base is accepted. */
enum { TREES_TO_CHECK = 64 };

/* Offsets in a function's record, runtime._func, that all formats share. */
enum {
	RECORD_NAME = 4,
	RECORD_FRAME_SIZES = 16,
	RECORD_FILES = 20,
	RECORD_LINES = 24,
	RECORD_TABLE_COUNT = 28,
	RECORD_UNIT = 32,
};

/* After the record come offsets of further value tables, and then offsets of data. */
enum { TABLE_INLINE_INDEX = 2, DATA_INLINE_TREE = 3 };

static const struct go_record_format {
	unsigned flags, data_count, record_size;  /* of a record */
	unsigned call_name, call_site, call_size; /* of an inlined call, runtime.inlinedCall */
} formats[] = {
	[GO_FORMAT_1_18] = { 37, 39, 40, 12, 16, 20 },
	[GO_FORMAT_1_20] = { 41, 43, 44, 4, 8, 16 },
};

struct inlined_call {
	const char *name;
	uint64_t site; /* an instruction that has the caller's position */
};

static uint32_t read_u32(struct image_span span, uint64_t offset)
{
	return (uint32_t)go_number(span, offset, sizeof(uint32_t));
}

/* NULL if the offset is not the start of a string, or the string has no terminator. */
static const char *read_string(struct image_span span, uint64_t offset)
{
	if (offset >= span.size || (offset && span.bytes[offset - 1]) || !span.bytes[offset] ||
	    !memchr(span.bytes + offset, 0, MIN(span.size - offset, MAX_NAME)))
		return NULL;
	return (const char *)span.bytes + offset;
}

static uint32_t read_varint(struct image_span span, size_t *at)
{
	uint32_t value = 0;

	for (unsigned shift = 0; shift < 32 && *at < span.size; shift += 7) {
		uint32_t byte = span.bytes[(*at)++];

		value |= (byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

/* A value table is a run of pairs: a change to the value in zigzag form, and for how many quanta of code. */
static int32_t look_up(const struct go_table *table, const struct go_function *function, size_t at,
		       uint64_t address)
{
	uint64_t end = function->entry;
	uint32_t value = UINT32_MAX;

	while (at && end < function->end) {
		uint32_t change = read_varint(table->module.values, &at);
		uint32_t length = read_varint(table->module.values, &at);

		if (!length || (!change && end != function->entry))
			break;
		value += -(change & 1) ^ change >> 1;
		end += (uint64_t)length * go_cpu.quantum;
		if (address < end)
			return (int32_t)value;
	}
	return -1;
}

static uint64_t entry_of(const struct go_table *table, uint32_t index)
{
	return table->module.text + read_u32(table->module.functions, index * UINT64_C(8));
}

bool go_table_function(const struct go_table *table, uint32_t index, struct go_function *function)
{
	struct image_span all = table->module.functions;
	uint32_t offset = read_u32(all, index * UINT64_C(8) + 4);

	if (offset >= all.size)
		return false;
	struct image_span record = { all.address + offset, all.bytes + offset, all.size - offset };

	*function = (struct go_function){
		.name = read_string(table->module.names, read_u32(record, RECORD_NAME)),
		.entry = entry_of(table, index),
		.end = entry_of(table, index + 1),
		.flags = (unsigned)go_number(record, formats[table->module.format].flags, 1),
		.record = record,
	};
	return function->name && read_u32(record, RECORD_FRAME_SIZES) &&
	       table->module.text + read_u32(record, 0) == function->entry;
}

int32_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
			    uint64_t address)
{
	return look_up(table, function, read_u32(function->record, RECORD_FRAME_SIZES), address);
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint32_t count = table->module.function_count;
	uint32_t next = (uint32_t)BISECT(i, count, entry_of(table, (uint32_t)i) <= address);

	return next && address < entry_of(table, count) && go_table_function(table, next - 1, function) &&
	       go_table_frame_size(table, function, address) != -1;
}

bool go_table_owns(const struct go_table *table, uint64_t address)
{
	struct go_function function;

	return go_table_find(table, address, &function);
}

/* The offset of a function's inlining tree from the trees' base.  False if nothing was inlined into it. */
static bool tree_offset(const struct go_table *table, const struct go_function *function, uint32_t *offset)
{
	const struct go_record_format *format = &formats[table->module.format];
	uint64_t tables = read_u32(function->record, RECORD_TABLE_COUNT);

	*offset = read_u32(function->record, format->record_size + 4 * (tables + DATA_INLINE_TREE));
	return tables > TABLE_INLINE_INDEX && *offset != UINT32_MAX &&
	       go_number(function->record, format->data_count, 1) > DATA_INLINE_TREE;
}

static bool read_call(const struct go_table *table, const struct go_function *function, uint32_t tree,
		      uint32_t index, struct inlined_call *call)
{
	const struct go_record_format *format = &formats[table->module.format];
	uint64_t address = table->trees + tree + (uint64_t)index * format->call_size;
	struct image_span span = image_span_at(table->module.image, address);

	call->name = read_string(table->module.names, read_u32(span, format->call_name));
	call->site = function->entry + read_u32(span, format->call_site);
	return span.size >= format->call_size && call->name && call->site < function->end;
}

/* The index in the function's tree of the innermost inlined call at an address, or -1. */
static int32_t call_index(const struct go_table *table, const struct go_function *function, uint64_t address)
{
	unsigned slot = formats[table->module.format].record_size + 4 * TABLE_INLINE_INDEX;

	return look_up(table, function, read_u32(function->record, slot), address);
}

static struct source_frame position(const struct go_table *table, const struct go_function *function,
				    uint64_t address)
{
	int32_t file = look_up(table, function, read_u32(function->record, RECORD_FILES), address);
	int32_t line = look_up(table, function, read_u32(function->record, RECORD_LINES), address);
	uint64_t slot = 4 * ((uint64_t)read_u32(function->record, RECORD_UNIT) + (uint32_t)file);

	if (file < 0 || line < 0 || slot + 4 > table->module.units.size)
		return (struct source_frame){ 0 };
	return (struct source_frame){
		.file = read_string(table->module.files, read_u32(table->module.units, slot)),
		.line = (unsigned)line,
	};
}

static size_t describe(const struct name_table *name_table, uint64_t address, struct source_frame *frames,
		       size_t limit)
{
	const struct go_table *table = (const struct go_table *)name_table;
	struct go_function function;
	struct inlined_call call;
	size_t count = 0;
	uint32_t tree;

	if (!go_table_find(table, address, &function))
		return 0;
	int32_t index = tree_offset(table, &function, &tree) ? call_index(table, &function, address) : -1;

	for (unsigned depth = 0; index >= 0 && depth < MAX_INLINE_DEPTH; depth++) {
		if (!table->trees || !read_call(table, &function, tree, (uint32_t)index, &call))
			break;
		if (count + 1 < limit) {
			frames[count] = position(table, &function, address);
			frames[count].function = call.name;
			frames[count++].inlined = true;
		}
		address = call.site;
		index = call_index(table, &function, address);
	}
	/* Within an inlined call that could not be followed, the line is not the function's own. */
	frames[count] = index < 0 ? position(table, &function, address) : (struct source_frame){ 0 };
	frames[count].function = function.name;
	return count + 1;
}

/*
 * Checks a candidate base: a tree's first call is made by the function itself.  Zeroed memory would pass
 * that, but it names the table's first function each time.
 */
static bool trees_make_sense(const struct go_table *table)
{
	unsigned checked = 0, named = 0;
	struct go_function function;
	struct inlined_call call;
	uint32_t tree;

	for (uint32_t i = 0; i < table->module.function_count && checked < TREES_TO_CHECK; i++) {
		if (!go_table_function(table, i, &function) || !tree_offset(table, &function, &tree))
			continue;
		if (!read_call(table, &function, tree, 0, &call) ||
		    call_index(table, &function, call.site) >= 0)
			return false;
		named += call.name != (const char *)table->module.names.bytes;
		checked++;
	}
	return 2 * named >= checked;
}

static bool find_trees(struct go_table *table)
{
	for (unsigned i = 0; i < GO_TREE_BASES; i++) {
		table->trees = table->module.tree_bases[i];
		if (trees_make_sense(table))
			return true;
	}
	table->trees = 0;
	return false;
}

bool go_table_find_name(const struct go_table *table, const char *name, struct go_function *function)
{
	for (uint32_t i = 0; i < table->module.function_count; i++)
		if (go_table_function(table, i, function) && !strcmp(function->name, name))
			return true;
	return false;
}

static char *note(const struct name_table *name_table)
{
	static const char *const losses[] = {
		[GO_LACKS_INLINES] = "its inlined calls are not shown",
		[GO_LACKS_RUNTIME] =
			"its stacks end where they leave a goroutine, and its goroutines cannot be sampled",
		[GO_LACKS_TABLE] = "its stacks may be truncated, and its goroutines cannot be sampled",
	};
	const struct go_table *table = (const struct go_table *)name_table;
	char version[32];

	if (table->support_level == GO_COMPLETE && !table->runtime_missed)
		return NULL;
	go_module_version(table->module.image, version, sizeof(version));

	const char *path = table->module.image->path;
	const char *release = *version ? version : "an unknown release of Go";

	if (table->runtime_missed)
		return xasprintf("the Go runtime was not found in a process of %s, built by %s: %s", path,
				 release, losses[GO_LACKS_RUNTIME]);
	return xasprintf("%s was built by %s, and wprof knows Go 1.18 to 1.26 for 64-bit programs: %s", path,
			 release, losses[table->support_level]);
}

struct go_table *go_table_of(const struct image *image)
{
	return image && image->name_table && image->name_table->describe == describe ?
		       (struct go_table *)image->name_table :
		       NULL;
}

struct go_table *go_table_parse(const struct image *image, struct image_span relocations)
{
	struct go_table *table = xcalloc(1, sizeof(*table));
	struct go_function function;

	table->name_table = (struct name_table){ describe, note };
	if (!go_module_find(&table->module, image, relocations)) {
		table->module = (struct go_module){ .image = image };
		table->support_level = GO_LACKS_TABLE;
	} else if (!find_trees(table)) {
		table->support_level = GO_LACKS_INLINES;
	}
	table->plugin = !image->main_program && go_table_find_name(table, "runtime.addmoduledata", &function);
	return table;
}

struct name_table *go_table_open(const struct image *image)
{
	bool marked = image_section(image, ".go.buildinfo").size || image_section(image, ".gopclntab").size ||
		      image_section(image, ".note.go.buildid").size;
	struct image_span relocations = { 0 };

	/* An image without sections, as one read from memory is, must be searched to tell. */
	if (!image->arch || (!marked && image_section(image, ".text").size))
		return NULL;
	if (image->arch->word_size == sizeof(uint64_t))
		relocations =
			image_section(image, image_section(image, ".rela").size ? ".rela" : ".rela.dyn");
	struct go_table *table = go_table_parse(image, relocations);

	if (marked || table->support_level != GO_LACKS_TABLE)
		return &table->name_table;
	free(table);
	return NULL;
}
