/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/source.h"

#include <dwarf.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/strings.h"
#include "base/table.h"
#include "symbols/debug_files.h"
#include "symbols/demangle.h"
#include "symbols/die.h"
#include "symbols/discarded.h"
#include "symbols/sorted.h"

enum { MAX_NESTING = 128, MAX_RANGES = 16 << 20, MAX_LOOK_BACK = 16, MAX_VISITS = 8 << 20 };

/* An address range of a compilation unit or a function.  `owner` is the index of that unit or function. */
struct range {
	uint64_t start, end;
	size_t owner;
};

typedef ARRAY(struct range) range_list;

struct unit {
	Dwarf_Die die; /* with split DWARF, the skeleton unit, which has the line table */
	bool indexed;
	ARRAY(Dwarf_Die) functions;
	range_list ranges;
	struct strings *definitions; /* the names of its top-level functions; NULL until needed */
};

/* A cached answer of die_qualified_name, for an inlined function. */
struct qualified {
	const void *origin; /* the DIE that all calls of the function refer to */
	char *name;	    /* or NULL */
};

struct source {
	struct table qualified;
	ARRAY(struct unit) units;
	range_list ranges;
	bool abandoned; /* a thread hangs in libdw on a .dwo file, so this DWARF must not be used again */
};

/* Adds the DIE's ranges, but not those of discarded code. */
static bool add_ranges(range_list *ranges, const struct image *image, Dwarf_Die *die, size_t owner)
{
	size_t before = ranges->count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;
	     ranges->count < MAX_RANGES && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (start < end && !discarded_at(image, start))
			array_push(ranges, (struct range){ start, end, owner });
	}
	return ranges->count > before;
}

static const struct range *find_range(const range_list *ranges, uint64_t address)
{
	size_t end = sorted_count_up_to(ranges, address);

	for (size_t i = end; i-- && end - i <= MAX_LOOK_BACK;) {
		if (address < ranges->items[i].end)
			return &ranges->items[i];
	}
	return NULL;
}

/* Reads the address ranges from the units themselves, since clang writes no .debug_aranges. */
static struct source *source_create(struct image *image)
{
	struct source *source = xcalloc(1, sizeof(*source));
	Dwarf *dwarf = image->file ? debug_files_dwarf(image) : NULL;
	Dwarf_Die die;
	uint8_t type;

	table_init(&source->qualified, sizeof(void *), sizeof(struct qualified));
	for (Dwarf_CU *cu = NULL; dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL) == 0;) {
		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    add_ranges(&source->ranges, image, &die, source->units.count))
			array_push(&source->units, (struct unit){ .die = die });
	}
	sorted_sort(&source->ranges);
	return source;
}

void source_destroy(struct source *source)
{
	if (!source)
		return;
	array_each(unit, &source->units) {
		array_deinit(&unit->functions);
		array_deinit(&unit->ranges);
		if (unit->definitions)
			strings_deinit(unit->definitions);
		free(unit->definitions);
	}
	table_each(struct qualified, entry, &source->qualified)
		free(entry->name);
	table_deinit(&source->qualified);
	array_deinit(&source->units);
	array_deinit(&source->ranges);
	free(source);
}

static bool may_hold_functions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block;
}

/* Moves on from a path's last DIE, depth first.  Returns the new depth, which is 0 at the end. */
static size_t advance(Dwarf_Die path[MAX_NESTING], size_t depth, bool enter)
{
	if (enter && depth < MAX_NESTING && dwarf_child(&path[depth - 1], &path[depth]) == 0)
		return depth + 1;
	while (depth && dwarf_siblingof(&path[depth - 1], &path[depth - 1]) != 0)
		depth--;
	return depth;
}

static void index_functions(struct unit *unit, const struct image *image, Dwarf_Die *root)
{
	Dwarf_Die path[MAX_NESTING];
	size_t depth = dwarf_child(root, &path[0]) == 0;

	for (size_t visits = 0; depth && visits < MAX_VISITS; visits++) {
		Dwarf_Die *die = &path[depth - 1];
		int tag = dwarf_tag(die);

		if (tag == DW_TAG_subprogram && add_ranges(&unit->ranges, image, die, unit->functions.count))
			array_push(&unit->functions, *die);
		depth = advance(path, depth, may_hold_functions(tag));
	}
	sorted_sort(&unit->ranges);
}

static void index_unit(struct unit *unit, struct image *image)
{
	Dwarf_Die root = unit->die;
	Dwarf_Attribute attribute;
	Dwarf_Word lines;

	unit->indexed = true;
	if (dwarf_formudata(dwarf_attr(&root, DW_AT_stmt_list, &attribute), &lines) == 0)
		discarded_hide_lines(image, debug_files_dwarf_file(image), lines);
	if (debug_files_open_split(image, &root))
		index_functions(unit, image, &root);
	else
		image->source->abandoned = true;
}

static const char *inlined_name(struct source *source, Dwarf_Die *call)
{
	const char *name = die_function_name(call);
	Dwarf_Attribute attribute;
	Dwarf_Die origin;
	bool added;

	if (!name || demangle_is_mangled(name) ||
	    !dwarf_formref_die(dwarf_attr(call, DW_AT_abstract_origin, &attribute), &origin))
		return name;

	struct qualified *entry = table_put(&source->qualified, &origin.addr, &added);

	if (added)
		entry->name = die_qualified_name(&origin);
	return entry->name ?: name;
}

/* GCC may split a function and inline one half into the other.  That call's position is the declaration's. */
static bool is_own_half(Dwarf_Die *call, Dwarf_Die *caller)
{
	return die_string(call, DW_AT_name) == die_string(caller, DW_AT_name) &&
	       die_number(call, DW_AT_call_line) == die_number(call, DW_AT_decl_line) &&
	       die_number(call, DW_AT_call_column) == die_number(call, DW_AT_decl_column);
}

/* True for an intrinsic or a _FORTIFY_SOURCE wrapper, but not for a member that a C++ compiler generated. */
static bool is_wrapper(Dwarf_Die *call)
{
	return dwarf_hasattr_integrate(call, DW_AT_artificial) &&
	       dwarf_hasattr_integrate(call, DW_AT_external) &&
	       !demangle_is_mangled(die_function_name(call) ?: "");
}

/* Finds the function that contains `address`, then the inlined calls that do, outermost first. */
static size_t find_scopes(const struct unit *unit, uint64_t address, Dwarf_Die scopes[MAX_NESTING])
{
	const struct range *range = find_range(&unit->ranges, address);
	size_t count = 0;
	Dwarf_Die die;

	if (!range)
		return 0;
	scopes[count++] = unit->functions.items[range->owner];
	for (int status = dwarf_child(&scopes[0], &die); status == 0 && count < MAX_NESTING;) {
		int tag = dwarf_tag(&die);
		Dwarf_Die parent = die;

		if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
		    dwarf_haspc(&die, address) != 1) {
			status = dwarf_siblingof(&parent, &die);
			continue;
		}
		if (tag == DW_TAG_inlined_subroutine && !is_own_half(&die, &scopes[count - 1]))
			scopes[count++] = die;
		status = dwarf_child(&parent, &die);
	}
	return count;
}

static void locate_address(struct unit *unit, uint64_t address, struct source_frame *frame)
{
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	int number;

	if (line && dwarf_lineno(line, &number) == 0) {
		frame->file = dwarf_linesrc(line, NULL, NULL);
		frame->line = (unsigned)MAX(number, 0);
	}
}

static void locate_call(struct unit *unit, Dwarf_Die *call, struct source_frame *frame)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
	    dwarf_getsrcfiles(&unit->die, &files, NULL) == 0)
		frame->file = dwarf_filesrc(files, file, NULL, NULL);
	frame->line = (unsigned)die_number(call, DW_AT_call_line);
}

static struct unit *find_unit(struct image *image, uint64_t address)
{
	if (!image->source)
		image->source = source_create(image);

	const struct range *range = find_range(&image->source->ranges, address);
	struct unit *unit = range ? &image->source->units.items[range->owner] : NULL;

	if (unit && !unit->indexed && !image->source->abandoned)
		index_unit(unit, image);
	return image->source->abandoned ? NULL : unit;
}

size_t source_describe(struct image *image, uint64_t address, struct source_frame *frames, size_t limit,
		       const char **dir)
{
	struct unit *unit = find_unit(image, address);
	Dwarf_Attribute attribute;
	Dwarf_Die scopes[MAX_NESTING];

	if (!unit)
		return 0;

	size_t depth = find_scopes(unit, address, scopes), count = CLAMP(depth, 1, limit);

	while (count > 1 && is_wrapper(&scopes[count - 1]))
		count--;

	/* If there are more scopes than `limit`, the innermost are left out. */
	for (size_t i = 0; i < count; i++) {
		size_t level = count - 1 - i;

		frames[i] = (struct source_frame){ .inlined = level > 0 };
		if (depth)
			frames[i].function = level ? inlined_name(image->source, &scopes[level]) :
						     die_function_name(scopes);
		if (level + 1 < depth)
			locate_call(unit, &scopes[level + 1], &frames[i]);
		else
			locate_address(unit, address, &frames[i]);
	}
	*dir = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute));
	return count;
}

/* DWARF 5 and its GNU forerunner name the attributes of a call site differently. */
static bool is_call_site(Dwarf_Die *die, uint64_t return_address, Dwarf_Die *callee)
{
	bool gnu = dwarf_tag(die) == DW_TAG_GNU_call_site;
	Dwarf_Attribute attribute;
	Dwarf_Addr address;

	return (gnu || dwarf_tag(die) == DW_TAG_call_site) &&
	       dwarf_formaddr(dwarf_attr(die, gnu ? DW_AT_low_pc : DW_AT_call_return_pc, &attribute),
			      &address) == 0 &&
	       address == return_address &&
	       dwarf_formref_die(dwarf_attr(die, gnu ? DW_AT_abstract_origin : DW_AT_call_origin, &attribute),
				 callee);
}

const char *source_find_callee(struct image *image, uint64_t return_address)
{
	struct unit *unit = find_unit(image, return_address - 1);
	const struct range *range = unit ? find_range(&unit->ranges, return_address - 1) : NULL;
	Dwarf_Die path[MAX_NESTING], callee;
	size_t depth = range && dwarf_child(&unit->functions.items[range->owner], &path[0]) == 0;

	for (size_t visits = 0; depth && visits < MAX_VISITS; visits++) {
		Dwarf_Die *die = &path[depth - 1];

		if (is_call_site(die, return_address, &callee))
			return die_function_name(&callee);
		depth = advance(path, depth, dwarf_haspc(die, return_address - 1) == 1);
	}
	return NULL;
}

/* The names of all functions that this one's unit defines.  A merged function has a DIE, but no ranges. */
static struct strings *list_definitions(Dwarf_Die *function)
{
	struct strings *names = xmalloc(sizeof(*names));
	Dwarf_Die root, die;
	bool more = dwarf_diecu(function, &root, NULL, NULL) && dwarf_child(&root, &die) == 0;

	strings_init(names);
	for (size_t visits = 0; more && visits < MAX_VISITS; visits++) {
		if (dwarf_tag(&die) == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration))
			strings_intern(names, die_function_name(&die));
		more = dwarf_siblingof(&die, &die) == 0;
	}
	return names;
}

bool source_defines(struct image *image, uint64_t address, const char *name)
{
	struct unit *unit = find_unit(image, address);
	string_id id;

	if (!unit || !unit->functions.count)
		return false;
	if (!unit->definitions)
		unit->definitions = list_definitions(unit->functions.items);
	return strings_find(unit->definitions, name, &id);
}

size_t source_functions_at(struct image *image, uint64_t start, const char **names, size_t limit)
{
	struct unit *unit = find_unit(image, start);
	size_t end = unit ? sorted_count_up_to(&unit->ranges, start) : 0, count = 0;

	for (; count < MIN(end, limit); count++) {
		const struct range *range = &unit->ranges.items[end - count - 1];

		if (range->start != start)
			break;
		names[count] = die_function_name(&unit->functions.items[range->owner]) ?: "";
	}
	return count;
}
