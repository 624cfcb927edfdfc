/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/twins.h"

#include "base/alloc.h"
#include "base/strings.h"
#include "symbols/demangle.h"
#include "symbols/plt.h"
#include "symbols/source.h"
#include "symbols/symtab.h"

bool twins_possible(struct image *image, uint64_t address)
{
	const struct symbol *symbol = symtab_find_function(image, address);

	return symbol && symbol->size && !image->c_library && symtab_at_same_address(image, symbol).count > 1;
}

/*
 * Nothing in a file says which names are aliases, so this goes by custom.  In C they are weak, or reserved to
 * the implementation, or one name with a prefix or a suffix.  C++ and Rust have them only for functions of C.
 */
static bool is_alias(const struct symbol *a, const struct symbol *b)
{
	if (a->size != b->size || demangle_is_mangled(a->name) != demangle_is_mangled(b->name))
		return true;
	if (demangle_is_mangled(a->name))
		return false;
	return a->weak || b->weak || a->name[0] == '_' || b->name[0] == '_' || strstr(a->name, b->name) ||
	       strstr(b->name, a->name);
}

char *twins_name(struct image *image, uint64_t address)
{
	if (!twins_possible(image, address))
		return NULL;

	const struct symbol *first = symtab_find_function(image, address);
	struct symbol_span all = symtab_at_same_address(image, first);
	AUTO_FREE char *name = demangle(first->name);
	struct strings names;
	char *text = NULL;

	strings_init(&names);

	string_id own = strings_intern(&names, name);

	array_each(symbol, &all) {
		AUTO_FREE char *other = is_alias(first, symbol) ? NULL : demangle(symbol->name);

		if (other)
			strings_intern(&names, other);
	}

	size_t others = strings_count(&names) - own - 1;

	if (others == 1)
		text = xasprintf("%s [or %s]", name, strings_text(&names, own + 1));
	else if (others)
		text = xasprintf("%s [or %s%zu others]", name,
				 all.count == SYMTAB_MAX_AT_ADDRESS ? "at least " : "", others);
	strings_deinit(&names);
	return text;
}

char *twins_called_name(struct image *image, uint64_t address, struct image *caller, uint64_t return_address)
{
	AUTO_FREE char *all_names = twins_name(image, address);

	if (!all_names || !caller->file)
		return NULL;

	const char *called =
		plt_find_callee(caller, return_address) ?: source_find_callee(caller, return_address);

	if (!called)
		return NULL;

	struct symbol_span all = symtab_at_same_address(image, symtab_find_function(image, address));
	size_t length = strlen(called);

	/* The function that was called may only have jumped here. */
	array_each(symbol, &all) {
		if (strncmp(symbol->name, called, length) == 0 && strchr(".@", symbol->name[length]))
			return demangle(symbol->name);
	}
	return NULL;
}
