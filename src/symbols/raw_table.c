/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/raw_table.h"

#include <string.h>

#include "base/macros.h"

enum { MAX_SYMBOLS = 8 << 20 };

bool raw_table_read(const struct raw_table *table, size_t index, Elf64_Sym *entry)
{
	bool wide = table->file->header.e_ident[EI_CLASS] == ELFCLASS64;
	Elf32_Sym narrow;

	if (index >= MAX_SYMBOLS || index >= table->size / (wide ? sizeof(*entry) : sizeof(narrow)))
		return false;
	if (wide) {
		memcpy(entry, table->entries + index * sizeof(*entry), sizeof(*entry));
		return true;
	}
	memcpy(&narrow, table->entries + index * sizeof(narrow), sizeof(narrow));
	*entry = (Elf64_Sym){ narrow.st_name,  narrow.st_info,	narrow.st_other,
			      narrow.st_shndx, narrow.st_value, narrow.st_size };
	return true;
}

struct symbol raw_table_symbol(const struct raw_table *table, const Elf64_Sym *entry)
{
	if (entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS || !entry->st_name ||
	    entry->st_name >= table->names_size)
		return (struct symbol){ 0 };
	return (struct symbol){ entry->st_value, table->names + entry->st_name,
				(uint32_t)MIN(entry->st_size, UINT32_MAX),
				ELF64_ST_BIND(entry->st_info) == STB_LOCAL,
				ELF64_ST_BIND(entry->st_info) == STB_WEAK };
}

struct raw_table raw_table_of_section(const struct elf_file *file, const char *name)
{
	struct raw_table table = { .file = file };
	GElf_Shdr entries, names;

	if (!elf_file_section(file, name, &entries) ||
	    !gelf_getshdr(elf_getscn(file->elf, entries.sh_link), &names))
		return table;
	table.entries = elf_file_bytes(file, entries.sh_offset, entries.sh_size);
	table.names = (const char *)elf_file_bytes(file, names.sh_offset, names.sh_size);
	table.size = table.entries && table.names ? entries.sh_size : 0;
	table.names_size = names.sh_size;
	return table;
}

/* The bytes that a dynamic entry points to.  In a copy of memory, the loader may have relocated the entry. */
static struct image_span dynamic_span(const struct image *image, int64_t tag)
{
	uint64_t address = elf_file_dynamic(image->file, tag);
	struct image_span span = image_span_at(image, address);

	if (!address)
		return (struct image_span){ 0 };
	return span.size ? span : image_span_at(image, address - image->copied_bias);
}

/* .dynsym of a file without section headers.  Its size is not recorded, but another table follows it. */
static struct raw_table dynamic_table(const struct image *image)
{
	static const int64_t neighbours[] = { DT_STRTAB,  DT_VERSYM, DT_VERDEF,
					      DT_VERNEED, DT_HASH,   DT_GNU_HASH };
	struct image_span entries = dynamic_span(image, DT_SYMTAB), names = dynamic_span(image, DT_STRTAB);
	size_t size = entries.size;

	for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
		uint64_t address = dynamic_span(image, neighbours[i]).address;

		if (address > entries.address)
			size = MIN(size, address - entries.address);
	}
	return (struct raw_table){ image->file, entries.bytes, size < entries.size ? size : 0,
				   (const char *)names.bytes, names.size };
}

struct raw_table raw_table_exported(const struct image *image)
{
	struct raw_table table = raw_table_of_section(image->file, ".dynsym");

	return table.size ? table : dynamic_table(image);
}
