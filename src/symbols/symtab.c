/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/symtab.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "symbols/debug_files.h"
#include "symbols/fde_index.h"
#include "symbols/raw_table.h"
#include "symbols/sorted.h"

enum { MAX_LOOK_BACK = 256 };

struct symtab {
	ARRAY(struct symbol) symbols;
	bool of_code, full;
};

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

	if (!symtab->of_code)
		return type == STT_OBJECT;
	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && is_code_label(table->file, entry));
}

/* Arm's assemblers mark each stretch of code with $x, and each of data with $d. */
static bool is_mapping_symbol(const struct symbol *symbol)
{
	const char *name = symbol->name;

	return name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (!name[2] || name[2] == '.');
}

static void add_table(struct symtab *symtab, const struct raw_table *table)
{
	Elf64_Sym entry;

	for (size_t i = 0; raw_table_read(table, i, &entry); i++) {
		struct symbol symbol = raw_table_symbol(table, &entry);

		if (symbol.name && is_wanted(symtab, table, &entry) && !is_mapping_symbol(&symbol))
			array_push(&symtab->symbols, symbol);
	}
}

static void add_tables(struct symtab *symtab, struct image *image)
{
	const struct debug_files *debug = debug_files_of(image);
	struct raw_table exported = raw_table_exported(image);
	struct raw_table full = raw_table_of_section(debug->separate, ".symtab");
	struct raw_table mini = raw_table_of_section(debug->mini, ".symtab");

	if (!full.size)
		full = raw_table_of_section(image->file, ".symtab");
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
	return text_starts_with(name, "__vdso_") ? -1 : (long)strspn(name, "_");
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
