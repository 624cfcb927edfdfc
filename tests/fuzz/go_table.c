/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Go's function table and the layout of its runtime.  The input is an image's one
 * segment.  Its first byte is the word size, and its second how many relocations
 * it ends with.
 */
#include <assert.h>
#include <elf.h>
#include <string.h>

#include "base/macros.h"
#include "runtimes/go/go_layout.h"

enum { ADDRESS = 0x10000, MAX_FUNCTIONS = 16, MAX_OFFSET = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void describe(const struct go_table *table, uint64_t address)
{
	struct source_frame frames[3];
	size_t count = table->name_table.describe(&table->name_table, address, frames, COUNT_OF(frames));

	assert(count <= COUNT_OF(frames) && (count > 0) == go_table_owns(table, address));
	for (size_t i = 0; i < count; i++) {
		assert(strlen(frames[i].function) > 0 && frames[i].inlined == (i + 1 < count));
		assert(!frames[i].file || strlen(frames[i].file) > 0);
	}
}

static void read_layout(const struct go_table *table)
{
	static const char copy[GO_MAX_STRUCT_BYTES];
	struct go_layout layout;

	if (!go_layout_find(&layout, table))
		return;
	assert(layout.g_bytes <= sizeof(copy) && layout.m_bytes <= sizeof(copy));
	for (enum go_field field = 0; field < GO_FIELD_COUNT; field++)
		assert(go_layout_field(&layout, copy, field) == 0);
	for (size_t i = 0; i < GO_MAX_REASONS; i++)
		assert(memchr(layout.reasons[i], 0, GO_REASON_SIZE));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;
	struct image_segment segment = { .span = { ADDRESS, data, size }, .writable = true };
	struct image image = { .arch = data[0] == 4 && arch_compat() ? arch_compat() : arch_native(),
			       .segments = { &segment, 1, 1 } };
	size_t tail = MIN(data[1] * sizeof(Elf64_Rela), size);
	struct go_table *table = go_table_parse(&image, (struct image_span){ 0, data + size - tail, tail });
	struct go_function function;

	for (uint32_t i = 0; i < MIN(table->module.function_count, MAX_FUNCTIONS); i++)
		if (go_table_function(table, i, &function))
			for (uint64_t offset = 0; offset < MAX_OFFSET; offset += 3)
				describe(table, function.entry + offset);
	read_layout(table);
	free(table);
	return 0;
}
