/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The entries and strings of one ELF symbol table, from a section or from the dynamic segment. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symtab.h"

struct raw_table {
	const struct elf_file *file;
	const unsigned char *entries;
	size_t size;
	const char *names;
	size_t names_size;
};

/* The table in the named section; empty if there is no such section.  Accepts a NULL file. */
struct raw_table raw_table_of_section(const struct elf_file *file, const char *name);

/* .dynsym, also of a file without section headers. */
struct raw_table raw_table_exported(const struct image *image);

/* False past the last entry. */
bool raw_table_read(const struct raw_table *table, size_t index, Elf64_Sym *entry);

/* Its `name` is NULL unless the entry names an address in the file. */
struct symbol raw_table_symbol(const struct raw_table *table, const Elf64_Sym *entry);
