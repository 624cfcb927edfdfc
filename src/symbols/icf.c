/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/icf.h"

#include "base/alloc.h"
#include "base/macros.h"
#include "base/strings.h"
#include "symbols/debug_files.h"
#include "symbols/demangle.h"
#include "symbols/plt.h"
#include "symbols/source.h"
#include "symbols/symtab.h"

enum { MAX_COMMENT_BYTES = 64 << 10 };

/* Mangled names of one address. */
struct name_list {
	const char *items[2 * SYMTAB_MAX_AT_ADDRESS];
	size_t count;
};

/* gold drops the symbol of a local function that it merges into another, but leaves both in the DWARF. */
static size_t merged_by_gold(struct image *image, const struct symbol *function, const char **names,
			     size_t limit)
{
	size_t count =
		image->linked_by_gold ? source_functions_at(image, function->address, names, limit) : 0;

	return count > 1 ? count : 0;
}

bool icf_possible(struct image *image, uint64_t address)
{
	const struct symbol *symbol = symtab_find_function(image, address);
	const char *names[2];

	return symbol && symbol->size && !image->c_library &&
	       (symtab_at_same_address(image, symbol).count > 1 ||
		merged_by_gold(image, symbol, names, COUNT_OF(names)));
}

/* GNU ld merges no functions.  lld and mold, which do, name themselves in .comment, unless it is stripped. */
static bool linker_may_merge(struct image *image)
{
	const struct elf_file *file = debug_files_dwarf_file(image);
	GElf_Shdr header;

	if (image->linked_by_gold || !elf_file_section(file, ".comment", &header))
		return true;

	size_t size = MIN(header.sh_size, MAX_COMMENT_BYTES);
	const unsigned char *comment = elf_file_bytes(file, header.sh_offset, size);

	return !comment || memmem(comment, size, "Linker", strlen("Linker")) ||
	       memmem(comment, size, "mold", strlen("mold"));
}

/* By custom, an alias in C is weak, or a reserved name, or the other name with a prefix or suffix. */
static bool looks_like_alias(const struct symbol *a, const struct symbol *b)
{
	return a->weak || b->weak || a->name[0] == '_' || b->name[0] == '_' || strstr(a->name, b->name) ||
	       strstr(b->name, a->name);
}

/* No symbol table marks aliases, so this guesses.  Two mangled names of one size are never aliases. */
static bool is_alias(struct image *image, const struct symbol *a, const struct symbol *b)
{
	if (a == b || a->size != b->size || demangle_is_mangled(a->name) != demangle_is_mangled(b->name))
		return true;
	if (demangle_is_mangled(a->name) ||
	    (source_defines(image, a->address, a->name) && source_defines(image, a->address, b->name)))
		return false;
	/* A compiler leaves each global function of C an address of its own. */
	return (!a->local && !b->local && !linker_may_merge(image)) || looks_like_alias(a, b);
}

/* The function's own name, then those of the functions merged with it; some may be there twice. */
static void list_merged(struct image *image, const struct symbol *function, struct name_list *list)
{
	struct symbol_span all = symtab_at_same_address(image, function);

	*list = (struct name_list){ { function->name }, 1 };
	array_each(symbol, &all) {
		if (!is_alias(image, function, symbol))
			list->items[list->count++] = symbol->name;
	}
	list->count += merged_by_gold(image, function, list->items + list->count,
				      COUNT_OF(list->items) - list->count);
}

/* DWARF has the name of a local function of C++ without its scopes. */
static bool is_last_part(const char *part, const char *name)
{
	size_t length = strlen(name), part_length = strlen(part);

	return part_length < length && name[length - part_length - 1] == ':' &&
	       strcmp(name + length - part_length, part) == 0;
}

char *icf_name(struct image *image, uint64_t address)
{
	if (!icf_possible(image, address))
		return NULL;

	struct name_list merged;

	list_merged(image, symtab_find_function(image, address), &merged);

	AUTO_FREE char *name = demangle(merged.items[0]);
	struct strings names;
	char *text = NULL;

	strings_init(&names);

	string_id own = strings_intern(&names, name);

	array_each(mangled, &merged) {
		AUTO_FREE char *other = demangle(*mangled);

		if (!is_last_part(*mangled, name))
			strings_intern(&names, other);
	}

	size_t others = strings_count(&names) - own - 1;

	if (others == 1)
		text = xasprintf("%s [or %s]", name, strings_text(&names, own + 1));
	else if (others)
		text = xasprintf("%s [or %s%zu others]", name,
				 merged.count >= SYMTAB_MAX_AT_ADDRESS ? "at least " : "", others);
	strings_deinit(&names);
	return text;
}

static bool is_named(const char *symbol, const char *name)
{
	size_t length = strlen(name);

	return strncmp(symbol, name, length) == 0 && strchr(".@", symbol[length]);
}

char *icf_called_name(struct image *image, uint64_t address, struct image *caller, uint64_t return_address)
{
	AUTO_FREE char *all_names = icf_name(image, address);

	if (!all_names || !caller->file)
		return NULL;

	const char *called =
		plt_find_callee(caller, return_address) ?: source_find_callee(caller, return_address);

	if (!called)
		return NULL;

	const struct symbol *function = symtab_find_function(image, address);
	struct symbol_span all = symtab_at_same_address(image, function);
	struct name_list merged;

	/* The function that was called may only have jumped here. */
	array_each(symbol, &all) {
		if (is_named(symbol->name, called))
			return demangle(called);
	}
	merged.count = merged_by_gold(image, function, merged.items, COUNT_OF(merged.items));
	array_each(name, &merged) {
		if (is_named(*name, called))
			return demangle(called);
	}
	return NULL;
}
