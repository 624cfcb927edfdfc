/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/exports.h"

#include "base/text.h"
#include "symbols/raw_table.h"

void exports_each(const struct image *image, const char *prefix,
		  void (*found)(void *context, const struct symbol *symbol), void *context)
{
	Elf64_Sym entry;

	if (!image->file)
		return;

	struct raw_table table = raw_table_exported(image);
	GElf_Phdr header;

	if (image->main_program && !elf_file_segment(image->file, PT_INTERP, &header))
		table = raw_table_of_section(image->file, ".symtab");
	for (size_t i = 0; raw_table_read(&table, i, &entry); i++) {
		struct symbol symbol = raw_table_symbol(&table, &entry);

		if (symbol.name && symbol.name[0] && text_starts_with(symbol.name, prefix))
			found(context, &symbol);
	}
}

static void take_if_whole_name(void *context, const struct symbol *symbol)
{
	struct known_export *known = context;

	if (symtab_is_named(symbol, known->name))
		*known = (struct known_export){ known->name, symbol->address, symbol->size, true };
}

static struct symbol symbol_of(const struct known_export *known)
{
	return (struct symbol){ known->address, known->found ? known->name : NULL, known->size };
}

struct symbol exports_find(struct image *image, const char *name)
{
	array_each(known, &image->exports)
		if (known->name == name)
			return symbol_of(known);

	struct known_export known = { name };

	exports_each(image, name, take_if_whole_name, &known);
	array_push(&image->exports, known);
	return symbol_of(&known);
}

static struct code_location if_exporting(struct address_space *space, const struct mapping *code,
					 const char *name)
{
	struct code_location location = address_space_find_code(space, code->start);

	return location.image && exports_find(location.image, name).name ? location :
									   (struct code_location){ 0 };
}

/* A program can have its own copy of a library's variable, so the library is asked first. */
struct code_location exports_locate(struct address_space *space, const char *library_glob, const char *name)
{
	const struct mapping *program = NULL;

	array_each(mapping, &address_space_maps(space)->mappings) {
		if (!mapping->executable || !mapping->inode)
			continue;
		/* The program is the lowest file with code, whether or not it is position-independent. */
		program = program ?: mapping;
		if (!text_glob(library_glob, basename(mapping->path)))
			continue;

		struct code_location library = if_exporting(space, mapping, name);

		if (library.image)
			return library;
	}
	return program ? if_exporting(space, program, name) : (struct code_location){ 0 };
}
