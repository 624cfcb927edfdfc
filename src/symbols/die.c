/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/die.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "base/text.h"
#include "symbols/demangle.h"

enum { MAX_LINKS = 8, MAX_SCOPES = 32 };

const char *die_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

Dwarf_Word die_number(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

/* Prefers a mangled linkage name, which has the scopes.  An unmangled one is only an internal alias. */
const char *die_function_name(Dwarf_Die *die)
{
	const char *linkage = die_string(die, DW_AT_linkage_name) ?: die_string(die, DW_AT_MIPS_linkage_name);

	return linkage && demangle_is_mangled(linkage) ? linkage : die_string(die, DW_AT_name);
}

/* Follows an inlined call or a definition to the declaration: only that DIE is nested in its scopes. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute link;
	Dwarf_Die next;

	for (int i = 0; i < MAX_LINKS; i++) {
		if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link) ?:
					       dwarf_attr(&die, DW_AT_specification, &link),
				       &next))
			break;
		die = next;
	}
	return die;
}

/* Moves `die` to the child that is or contains `target`: the last one that does not start after it. */
static bool descend(Dwarf_Die *die, const Dwarf_Die *target)
{
	Dwarf_Die next;

	if (dwarf_child(die, &next) != 0)
		return false;
	do
		*die = next;
	while (dwarf_siblingof(die, &next) == 0 && next.addr > die->addr && next.addr <= target->addr);
	return true;
}

/* Returns `prefix` with the scope's name appended.  Takes ownership of `prefix`. */
static char *add_scope(char *prefix, Dwarf_Die *scope, const char *function)
{
	const char *mangled = die_string(scope, DW_AT_linkage_name);
	const char *name = dwarf_diename(scope);
	int tag = dwarf_tag(scope);

	if (tag == DW_TAG_lexical_block)
		return prefix;

	AUTO_FREE char *outer = prefix;

	if (tag == DW_TAG_subprogram && mangled)
		return demangle(mangled);
	if (!name && tag == DW_TAG_namespace)
		name = "(anonymous namespace)";
	if (!name)
		name = text_starts_with(function, "operator()") ? "{lambda}" : "{unnamed type}";
	return xasprintf("%s%s%.*s", outer ?: "", outer ? "::" : "", DEMANGLE_MAX_LENGTH, name);
}

static bool is_cpp(Dwarf_Die *unit)
{
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

char *die_qualified_name(Dwarf_Die *function)
{
	Dwarf_Die declaration = declaration_of(*function), scope;
	const char *name = dwarf_diename(&declaration);
	AUTO_FREE char *prefix = NULL;

	if (!name || !dwarf_diecu(&declaration, &scope, NULL, NULL) || !is_cpp(&scope))
		return NULL;
	for (int i = 0; i < MAX_SCOPES && descend(&scope, &declaration); i++) {
		if (scope.addr == declaration.addr)
			return prefix ? xasprintf("%s::%.*s", prefix, DEMANGLE_MAX_LENGTH, name) : NULL;
		prefix = add_scope(prefix, &scope, name);
	}
	return NULL;
}
