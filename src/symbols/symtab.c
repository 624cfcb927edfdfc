/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/symtab.h"

#include <string.h>

#include "base/alloc.h"
#include "symbols/debug_files.h"
#include "symbols/fde_index.h"
#include "symbols/sorted.h"

enum { MAX_SYMBOLS = 8 << 20, MAX_LOOK_BACK = 256 };

struct symtab {
	ARRAY(struct symbol) symbols;
	bool of_code, full;
};

/* The entries and strings of one ELF symbol table, from a section or from the dynamic segment. */
struct raw_table {
	const struct elf_file *file;
	const unsigned char *entries;
	size_t size;
	const char *names;
	size_t names_size;
};

static bool read_entry(const struct raw_table *table, size_t index, Elf64_Sym *entry)
{
	bool wide = table->file->header.e_ident[EI_CLASS] == ELFCLASS64;
	Elf32_Sym narrow;

	if (index >= table->size / (wide ? sizeof(*entry) : sizeof(narrow)))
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

/* Whether an untyped symbol is inside code, as an assembly function is but an end-of-section mark is not. */
static bool is_code_label(const struct elf_file *file, const Elf64_Sym *entry)
{
	GElf_Shdr section;

	return gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section) &&
	       (section.sh_flags & SHF_EXECINSTR) && entry->st_value - section.sh_addr < section.sh_size;
}

static bool is_wanted(const struct symtab *symtab, const struct raw_table *table, const Elf64_Sym *entry)
{
	unsigned type = ELF64_ST_TYPE(entry->st_info);

	if (entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS || !entry->st_name ||
	    entry->st_name >= table->names_size)
		return false;
	if (!symtab->of_code)
		return type == STT_OBJECT;
	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && is_code_label(table->file, entry));
}

static void add_table(struct symtab *symtab, const struct raw_table *table)
{
	Elf64_Sym entry;

	for (size_t i = 0; i < MAX_SYMBOLS && read_entry(table, i, &entry); i++) {
		if (is_wanted(symtab, table, &entry))
			array_push(&symtab->symbols,
				   (struct symbol){ entry.st_value, table->names + entry.st_name,
						    (uint32_t)MIN(entry.st_size, UINT32_MAX),
						    ELF64_ST_BIND(entry.st_info) == STB_LOCAL,
						    ELF64_ST_BIND(entry.st_info) == STB_WEAK });
	}
}

/* The symbol table in the named section; empty if there is no such section. */
static struct raw_table section_table(const struct elf_file *file, const char *name)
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

static void add_tables(struct symtab *symtab, struct image *image)
{
	const struct debug_files *debug = debug_files_of(image);
	struct raw_table exported = section_table(image->file, ".dynsym");
	struct raw_table full = section_table(debug->separate, ".symtab");
	struct raw_table mini = section_table(debug->mini, ".symtab");

	if (!full.size)
		full = section_table(image->file, ".symtab");
	if (!exported.size)
		exported = dynamic_table(image);
	symtab->full = full.size > exported.size || mini.size;
	if (full.size)
		add_table(symtab, &full);
	if (mini.size)
		add_table(symtab, &mini);
	/* A separate file may have been stripped of any symbols. */
	if (full.size <= exported.size || full.file != image->file)
		add_table(symtab, &exported);
}

static struct symtab *symtab_of(struct image *image, bool of_code)
{
	struct symtab **slot = of_code ? &image->functions : &image->variables;

	if (!*slot) {
		*slot = xcalloc(1, sizeof(**slot));
		(*slot)->of_code = of_code;
		if (image->file)
			add_tables(*slot, image);
		sorted_sort(&(*slot)->symbols);
	}
	return *slot;
}

void symtab_destroy(struct symtab *symtab)
{
	if (symtab)
		array_deinit(&symtab->symbols);
	free(symtab);
}

bool symtab_is_full(struct image *image)
{
	return symtab_of(image, true)->full;
}

/* Ranks an alias; lower is better.  "__vdso_X" beats "X", which would repeat the name of its caller. */
static long obscurity(const char *name)
{
	return strncmp(name, "__vdso_", strlen("__vdso_")) == 0 ? -1 : (long)strspn(name, "_");
}

/* Of two names for one thing, the one that a programmer would call: `read`, not `__libc_read`. */
static const struct symbol *more_public(const struct symbol *a, const struct symbol *b)
{
	if (!a || a->local != b->local)
		return a && b->local ? a : b;

	long order = obscurity(a->name) - obscurity(b->name);

	if (!order)
		order = (long)strcspn(a->name, "@") - (long)strcspn(b->name, "@");
	if (!order)
		order = strcmp(a->name, b->name);
	return order <= 0 ? a : b;
}

/* If `sized`, the nearest symbol that covers `address`.  Otherwise the nearest symbol, if its size is 0. */
static const struct symbol *find(const struct symtab *symtab, uint64_t address, bool sized)
{
	size_t end = sorted_count_up_to(&symtab->symbols, address);
	const struct symbol *best = NULL;

	for (size_t i = end; i-- && end - i <= MAX_LOOK_BACK;) {
		const struct symbol *symbol = &symtab->symbols.items[i];

		if (best && symbol->address != best->address)
			break;
		if (!sized && symbol->size)
			return NULL;
		if (!sized || address - symbol->address < symbol->size)
			best = more_public(best, symbol);
	}
	return best;
}

static bool share_a_section(const struct image *image, uint64_t low, uint64_t high)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->file->elf, section));) {
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
		    low - header.sh_addr < header.sh_size)
			return high - header.sh_addr < header.sh_size;
	}
	return true;
}

/* A symbol without a size extends to the next one, unless an FDE or a section's end comes between. */
static bool unsized_reaches(struct image *image, const struct symbol *symbol, uint64_t address)
{
	uint64_t described = fde_index_find(image, address).start;

	if (address == symbol->address || described == symbol->address)
		return true;
	return image->functions->full && described < symbol->address &&
	       address - symbol->address < SYMTAB_MAX_UNSIZED_BYTES &&
	       share_a_section(image, symbol->address, address);
}

const struct symbol *symtab_find_function(struct image *image, uint64_t address)
{
	const struct symtab *symtab = symtab_of(image, true);
	const struct symbol *symbol = find(symtab, address, true);

	if (symbol)
		return symbol;
	symbol = find(symtab, address, false);
	return symbol && unsized_reaches(image, symbol, address) ? symbol : NULL;
}

struct symbol_span symtab_at_same_address(struct image *image, const struct symbol *function)
{
	const struct symtab *symtab = symtab_of(image, true);
	size_t end = sorted_count_up_to(&symtab->symbols, function->address), count = 0;

	while (count < MIN(end, SYMTAB_MAX_AT_ADDRESS) &&
	       symtab->symbols.items[end - count - 1].address == function->address)
		count++;
	return (struct symbol_span){ symtab->symbols.items + end - count, count };
}

const struct symbol *symtab_find_variable(struct image *image, uint64_t address)
{
	return find(symtab_of(image, false), address, true);
}

bool symtab_is_named(const struct symbol *symbol, const char *name)
{
	size_t length = strcspn(name, "@");

	return strncmp(symbol->name, name, length) == 0 && strchr("@", symbol->name[length]);
}

bool symtab_exports(struct image *image, const char *name)
{
	const struct symtab *symtab = symtab_of(image, true);

	array_each(symbol, &symtab->symbols) {
		if (!symbol->local && symbol->name[0] == name[0] && symtab_is_named(symbol, name))
			return true;
	}
	return false;
}
