/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The input is a target's ELF file: its symbols, stubs, lines and CFI, and what runtimes look up in it. */
#include <assert.h>
#include <string.h>

#include "base/macros.h"
#include "runtimes/python/python_runtime.h"
#include "runtimes/v8/v8_layout.h"
#include "symbols/cfi.h"
#include "symbols/elf_file.h"
#include "symbols/image_cache.h"
#include "symbols/plt.h"
#include "symbols/symtab.h"

enum { CODE_BYTES = 256 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void describe(struct symbols *symbols, struct image *image, uint64_t address)
{
	struct source_frame frames[4];
	size_t count = symbols_describe(symbols, image, address, frames, COUNT_OF(frames));
	struct cfi_row row;

	assert(count >= 1 && count <= COUNT_OF(frames) && frames[count - 1].function);
	if (symbols_depend_on_caller(image, address))
		for (uint64_t call = address; call < address + CODE_BYTES / 4; call++)
			symbols_called_name(symbols, image, address, image, call);
	plt_find_callee(image, address);
	symtab_find_variable(image, address);
	if (cfi_find_row(image, address, &row))
		assert(row.rule_count <= CFI_MAX_RULES);
}

static void read_image(struct symbols *symbols, struct image *image)
{
	struct python_runtime python;
	struct v8_layout v8;

	for (uint64_t offset = 0; offset < CODE_BYTES; offset += 3)
		describe(symbols, image, image_section(image, ".plt").address + offset);
	v8_layout_read(&v8, image);
	python_runtime_init(&python, (struct code_location){ image }, &(struct maps){ 0 });
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* With its root closed, no path that the file names can be opened. */
	static char no_prefix[1];
	static struct root closed = { .prefix = no_prefix, .fd = -1 };

	if (!size)
		return 0;

	struct symbols *symbols = symbols_create(&(struct symbols_options){ 0 });
	struct image_cache *cache = image_cache_of(symbols);
	struct mapped_file contents = mapped_file_allocate(size);

	memcpy(contents.bytes, data, size);

	struct image *image = image_create(&cache->options, &(struct fs_context){ &closed }, "/libinput.so",
					   elf_file_create(contents));

	array_push(&cache->images, image);
	if (image->file)
		read_image(symbols, image);
	symbols_destroy(symbols);
	return 0;
}
