/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/symbols.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "symbols/cfi.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/fde_index.h"
#include "symbols/icf.h"
#include "symbols/image_cache.h"
#include "symbols/plt.h"
#include "symbols/source.h"
#include "symbols/symtab.h"

struct symbols {
	struct image_cache cache;
	ARRAY(char *) texts; /* the strings that the last call returned */
};

struct symbols *symbols_create(const struct symbols_options *options)
{
	struct symbols *symbols = xcalloc(1, sizeof(*symbols));

	image_cache_init(&symbols->cache, options);
	return symbols;
}

static void drop_texts(struct symbols *symbols)
{
	array_each(text, &symbols->texts)
		free(*text);
	symbols->texts.count = 0;
}

void symbols_destroy(struct symbols *symbols)
{
	drop_texts(symbols);
	array_deinit(&symbols->texts);
	image_cache_deinit(&symbols->cache);
	free(symbols);
}

struct image_cache *image_cache_of(struct symbols *symbols)
{
	return &symbols->cache;
}

static const char *keep(struct symbols *symbols, char *text)
{
	array_push(&symbols->texts, text);
	return text;
}

struct image_range symbols_function_at(struct image *image, uint64_t address)
{
	const struct symbol *symbol = symtab_find_function(image, address);

	if (symbol)
		return (struct image_range){ symbol->address,
					     symbol->address + (symbol->size ?: SYMTAB_MAX_UNSIZED_BYTES) };

	struct image_range range = fde_index_find(image, address);

	return range.start && cfi_in_eh_frame(image, address) ? range : (struct image_range){ 0 };
}

static char *offset_name(struct image *image, uint64_t address)
{
	const char *name = image_name(image);

	if (name[0] == '[')
		return xasprintf("[%.*s+0x%" PRIx64 "]", (int)strcspn(name + 1, "]"), name + 1, address);
	image->unnamed_count++;
	return xasprintf("[%s+0x%" PRIx64 "]", name, address);
}

/* The ELF symbol wins over DWARF's name: it is the public one, and is the same without debug files. */
static char *outer_name(struct image *image, uint64_t address, const char *in_source)
{
	const struct symbol *symbol = symtab_find_function(image, address);

	if (symbol || in_source)
		return demangle(symbol ? symbol->name : in_source);

	const char *callee = plt_find_name(image, address);

	if (callee) {
		AUTO_FREE char *name = demangle(callee);

		return xasprintf("%s@plt", name);
	}
	return offset_name(image, symbols_function_at(image, address).start ?: address);
}

static char *full_path(const char *dir, const char *file)
{
	if (file[0] == '/' || !dir || !*dir || (dir[0] != '/' && text_starts_with(file, dir)))
		return xasprintf("%.*s", PATH_MAX, file);
	return xasprintf("%.*s/%.*s", PATH_MAX, dir, PATH_MAX, file);
}

static size_t describe_file(struct symbols *symbols, struct image *image, uint64_t address,
			    struct source_frame *frames, size_t limit)
{
	const char *dir = NULL;
	char *merged = icf_name(image, address);
	size_t count = 1;

	/* Merged functions get no lines or inlined calls, since the DWARF could be that of any of them. */
	if (merged) {
		frames[0].function = keep(symbols, merged);
		return 1;
	}
	/* Leave out calls inlined in the C library, or stacks would depend on its debug package. */
	if (!image->c_library || image->options->c_library_lines)
		count = source_describe(image, address, frames, image->c_library ? 1 : limit, &dir) ?: 1;
	for (struct source_frame *frame = frames; frame < frames + count; frame++) {
		frame->function = keep(symbols, frame->inlined ? demangle(frame->function ?: "[inlined]") :
								 outer_name(image, address, frame->function));
		if (frame->file)
			frame->file = keep(symbols, full_path(dir, frame->file));
	}
	return count;
}

struct image *symbols_generated_image(struct symbols *symbols)
{
	return image_cache_of(symbols)->generated;
}

size_t symbols_describe(struct symbols *symbols, struct image *image, uint64_t address,
			struct source_frame *frames, size_t limit)
{
	drop_texts(symbols);
	image->described_count++;
	frames[0] = (struct source_frame){ 0 };
	if (image->generated) {
		image->unnamed_count++;
		frames[0].function = image->path;
		return 1;
	}
	if (!image->file || elf_file_was_overwritten(image->file)) {
		frames[0].function = keep(symbols, offset_name(image, address));
		return 1;
	}

	const struct name_table *table = image->name_table;
	size_t count = table ? table->describe(table, address, frames, limit) : 0;

	return count ?: describe_file(symbols, image, address, frames, limit);
}

bool symbols_depend_on_caller(struct image *image, uint64_t address)
{
	return image->c_library || (image->file && !image->name_table && icf_possible(image, address));
}

const char *symbols_called_name(struct symbols *symbols, struct image *image, uint64_t address,
				struct image *caller, uint64_t call_address)
{
	if (!image->c_library)
		return keep(symbols, icf_called_name(image, address, caller, call_address + 1));

	const struct symbol *symbol = symtab_find_function(image, address);
	const char *called = symbol && !symbol->local ? NULL : plt_find_callee(caller, call_address + 1);

	return called && symtab_exports(image, called) ? keep(symbols, demangle(called)) : NULL;
}
