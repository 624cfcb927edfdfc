/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each skip_ function steps over one production of the Itanium C++ ABI's grammar, and is named after it. */
#include "symbols/mangling.h"

#include <ctype.h>

#include "base/array.h"
#include "base/text.h"

enum { MAX_DEPTH = 256 };

struct mangling_parser {
	const char *at; /* after a failure it is an empty string, so that every loop ends */
	bool failed;
	unsigned depth;

	unsigned eliding;   /* how many of the enclosing productions are being left out */
	const char *copied; /* the input before this has been dealt with */
	ARRAY(char) output;
};

/* NOLINTBEGIN(misc-no-recursion) */

typedef void production(struct mangling_parser *parser);
static production skip_type, skip_expression, skip_name, skip_template_arg;

static void fail(struct mangling_parser *parser)
{
	parser->failed = true;
	parser->at = "";
}

/* Whether the next character is one of those in `any`. */
static bool sees(const struct mangling_parser *parser, const char *any)
{
	return *parser->at && strchr(any, *parser->at);
}

static bool sees_digit(const struct mangling_parser *parser)
{
	return isdigit((unsigned char)*parser->at);
}

/* Consumes `text` if the input starts with it. */
static bool takes(struct mangling_parser *parser, const char *text)
{
	bool found = text_starts_with(parser->at, text);

	parser->at += found ? strlen(text) : 0;
	return found;
}

static void expect(struct mangling_parser *parser, const char *text)
{
	if (!takes(parser, text))
		fail(parser);
}

static void skip_any(struct mangling_parser *parser, const char *any)
{
	parser->at += strspn(parser->at, any);
}

static void descend(struct mangling_parser *parser, production *skip)
{
	if (++parser->depth > MAX_DEPTH || !*parser->at)
		fail(parser);
	else
		skip(parser);
	parser->depth--;
}

static void skip_list(struct mangling_parser *parser, production *skip, const char *end)
{
	while (!parser->failed && !takes(parser, end))
		descend(parser, skip);
}

static void write_text(struct mangling_parser *parser, const char *text, const char *end)
{
	for (; text < end; text++)
		array_push(&parser->output, *text);
}

/* Steps over a production, and writes `replacement` in its place. */
static void elide(struct mangling_parser *parser, production *skip, const char *replacement)
{
	const char *start = parser->at;

	parser->eliding++;
	descend(parser, skip);
	if (--parser->eliding || parser->failed)
		return;
	write_text(parser, parser->copied, start);
	write_text(parser, replacement, strchr(replacement, '\0'));
	parser->copied = parser->at;
}

static void skip_index(struct mangling_parser *parser)
{
	skip_any(parser, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
	expect(parser, "_");
}

static void skip_source_name(struct mangling_parser *parser)
{
	char *end;
	size_t length = strtoul(parser->at, &end, 10);

	if (sees_digit(parser) && strnlen(end, length) == length)
		parser->at = end + length;
	else
		fail(parser);
}

static void skip_template_param(struct mangling_parser *parser)
{
	expect(parser, "T");
	if (takes(parser, "L"))
		skip_index(parser);
	skip_index(parser);
}

static void skip_argument_list(struct mangling_parser *parser)
{
	expect(parser, "I");
	skip_list(parser, skip_template_arg, "E");
}

static void skip_template_args(struct mangling_parser *parser)
{
	if (sees(parser, "I"))
		elide(parser, skip_argument_list, "I3...E");
}

static void skip_literal(struct mangling_parser *parser);

/* The declaration of a template's parameter and a requires-clause may stand wherever an argument may. */
static void skip_template_arg(struct mangling_parser *parser)
{
	if (takes(parser, "X")) {
		skip_expression(parser);
		expect(parser, "E");
	} else if (takes(parser, "J") || takes(parser, "I") || takes(parser, "Tt")) {
		skip_list(parser, skip_template_arg, "E");
	} else if (takes(parser, "Q")) {
		skip_expression(parser);
	} else if (takes(parser, "Tk")) {
		skip_name(parser);
	} else if (takes(parser, "L")) {
		skip_literal(parser);
	} else if (!takes(parser, "Ty") && !takes(parser, "Tp")) {
		takes(parser, "Tn");
		skip_type(parser);
	}
}

static void skip_signature(struct mangling_parser *parser)
{
	skip_list(parser, skip_template_arg, "E");
}

/* Also consumes the E that ends the encoding. */
static void skip_encoding(struct mangling_parser *parser)
{
	descend(parser, skip_name);
	/* A variable has no signature, and that of a template starts with its result. */
	if (!parser->failed)
		elide(parser, skip_signature, sees(parser, "E") ? "E" : parser->at[-1] == 'E' ? "vvE" : "vE");
}

/* The caller has consumed the L. */
static void skip_literal(struct mangling_parser *parser)
{
	if (takes(parser, "_Z")) {
		skip_encoding(parser);
		return;
	}
	skip_type(parser);
	skip_any(parser, "0123456789abcdefn_");
	expect(parser, "E");
}

static void skip_substitution(struct mangling_parser *parser)
{
	if (sees(parser, "tabsiod"))
		parser->at++;
	else if (parser->eliding)
		skip_index(parser);
	else
		fail(parser); /* what it refers to may have been left out */
}

static void skip_unqualified_name(struct mangling_parser *parser)
{
	takes(parser, "L");
	if (sees_digit(parser) || takes(parser, "li")) {
		skip_source_name(parser);
	} else if (takes(parser, "Ul")) {
		elide(parser, skip_signature, "3...E");
		skip_index(parser);
	} else if (takes(parser, "Ut")) {
		skip_index(parser);
	} else if (takes(parser, "cv") || takes(parser, "CI1") || takes(parser, "CI2")) {
		elide(parser, skip_type, "3...");
	} else if (isalpha((unsigned char)parser->at[0]) && isalnum((unsigned char)parser->at[1])) {
		parser->at += 2; /* an operator, a constructor or a destructor */
	} else {
		fail(parser);
	}
	while (takes(parser, "B"))
		skip_source_name(parser);
}

/* What says that a name is attached to a module, or is that of a constrained friend. */
static void skip_attachment(struct mangling_parser *parser)
{
	while (takes(parser, "WP") || takes(parser, "W"))
		skip_source_name(parser);
	takes(parser, "F");
}

/* One part of a qualified name. */
static void skip_component(struct mangling_parser *parser)
{
	if (takes(parser, "M"))
		return;
	elide(parser, skip_attachment, "");
	if (takes(parser, "S"))
		skip_substitution(parser);
	else if (sees(parser, "T"))
		skip_template_param(parser);
	else if (text_starts_with(parser->at, "DT") || text_starts_with(parser->at, "Dt"))
		skip_type(parser);
	else
		skip_unqualified_name(parser);
	skip_template_args(parser);
}

static void skip_qualifiers(struct mangling_parser *parser)
{
	skip_any(parser, "rVKROH");
}

static void skip_name(struct mangling_parser *parser)
{
	if (takes(parser, "N")) {
		elide(parser, skip_qualifiers, "");
		skip_list(parser, skip_component, "E");
	} else if (takes(parser, "Z")) {
		skip_encoding(parser);
		if (text_starts_with(parser->at, "d_") && takes(parser, "d"))
			skip_index(parser);
		descend(parser, skip_name);
		if (parser->at[0] == '_' && isdigit((unsigned char)parser->at[1]))
			parser->at += 2;
	} else {
		takes(parser, "St");
		skip_component(parser);
	}
}

/*
 * The operands that follow a code of two letters.  'e' is an expression, 't' a type, 'n' a name, 'a' a
 * template argument, 'i' an index and 'o' an operator's code.  A capital is a list of those that ends in E.
 */
struct operands_row {
	const char *codes, *operands;
};

static const struct operands_row type_rows[] = {
	{ "Dp Do Dx", "t" },
	{ "DT Dt", "E" },
	{ "DO", "Et" },
	{ "Dw", "Tt" },
	{ "Dv", "it" },
	{ "DF DB DU", "i" },
	{ "Dk DK Ts Tu Te", "n" },
	{ "Dd De Df Dh Di Ds Du Da Dc Dn", "" },
	{ NULL },
};

static const struct operands_row expression_rows[] = {
	{ "pl mi ml dv rm an or eo aS pL mI mL dV rM aN oR eO ls rs lS rS eq ne", "ee" },
	{ "lt gt le ge ss aa oo cm pm ix ds dt pt", "ee" },
	{ "ps ng ad de co nt pp mm sz az nx te tw sp sZ dl da aw gs", "e" },
	{ "st at ti", "t" },
	{ "dc sc cc rc", "te" },
	{ "qu", "eee" },
	{ "cl il", "E" },
	{ "tl", "tE" },
	{ "fl fr", "oe" },
	{ "fL fR", "oee" },
	{ "sP", "A" },
	{ "di", "ne" },
	{ "dx", "ee" },
	{ "on", "n" },
	{ "tr", "" },
	{ NULL },
};

static void skip_operand(struct mangling_parser *parser, char kind)
{
	static const char kinds[] = "etnai";
	static production *const skips[] = { skip_expression, skip_type, skip_name, skip_template_arg,
					     skip_index };
	production *skip = kind == 'o' ? skip_unqualified_name : skips[strchr(kinds, tolower(kind)) - kinds];

	if (isupper(kind))
		skip_list(parser, skip, "E");
	else
		descend(parser, skip);
}

static bool takes_row(struct mangling_parser *parser, const struct operands_row *row)
{
	if (!isalpha((unsigned char)parser->at[0]) || !isalpha((unsigned char)parser->at[1]))
		return false;
	while (row->codes && !memmem(row->codes, strlen(row->codes), parser->at, 2))
		row++;
	if (!row->codes)
		return false;
	parser->at += 2;
	for (const char *kind = row->operands; *kind; kind++)
		skip_operand(parser, *kind);
	return true;
}

static void skip_parameter_type(struct mangling_parser *parser)
{
	if (sees(parser, "RO") && parser->at[1] == 'E')
		parser->at++;
	else
		skip_type(parser);
}

static void skip_type(struct mangling_parser *parser)
{
	skip_any(parser, "rVKPROCG");
	if (takes_row(parser, type_rows))
		return;
	if (sees(parser, "vwbcahstijlmxynofdegz")) {
		parser->at++;
	} else if (takes(parser, "F")) {
		takes(parser, "Y");
		skip_list(parser, skip_parameter_type, "E");
	} else if (takes(parser, "A")) {
		descend(parser, sees(parser, "0123456789_") ? skip_index : skip_expression);
		takes(parser, "_");
		descend(parser, skip_type);
	} else if (takes(parser, "M")) {
		descend(parser, skip_type);
		descend(parser, skip_type);
	} else {
		takes(parser, "u");
		descend(parser, skip_name);
	}
}

static void skip_requirement(struct mangling_parser *parser)
{
	if (takes(parser, "T")) {
		skip_type(parser);
		return;
	}
	if (!takes(parser, "X"))
		expect(parser, "Q");
	skip_expression(parser);
	takes(parser, "N");
	if (takes(parser, "R"))
		skip_name(parser);
}

/* A scope, and a member of it.  The caller has consumed the sr. */
static void skip_unresolved_name(struct mangling_parser *parser)
{
	if (takes(parser, "N") || sees_digit(parser))
		skip_list(parser, skip_component, "E");
	else
		skip_type(parser);
	descend(parser, skip_expression);
}

static void skip_expression(struct mangling_parser *parser)
{
	if (takes(parser, "L")) {
		skip_literal(parser);
	} else if (sees(parser, "T0123456789")) {
		skip_component(parser);
	} else if (takes(parser, "fpT")) {
		return;
	} else if (takes(parser, "fp") ||
		   (text_starts_with(parser->at, "fL") && isdigit((unsigned char)parser->at[2]))) {
		skip_any(parser, "fL0123456789pr");
		skip_index(parser);
	} else if (takes(parser, "sr")) {
		skip_unresolved_name(parser);
	} else if (takes(parser, "cv")) {
		skip_type(parser);
		skip_operand(parser, takes(parser, "_") ? 'E' : 'e');
	} else if (takes(parser, "rq")) {
		skip_list(parser, skip_requirement, "E");
	} else if (takes(parser, "rQ")) {
		skip_list(parser, skip_type, "_");
		skip_list(parser, skip_requirement, "E");
	} else if (takes(parser, "nw") || takes(parser, "na")) {
		skip_list(parser, skip_expression, "_");
		skip_type(parser);
		takes(parser, "pi");
		skip_operand(parser, 'E');
	} else if (takes(parser, "pp_") || takes(parser, "mm_")) {
		skip_operand(parser, 'e');
	} else if (takes(parser, "dn")) {
		skip_type(parser);
	} else if (takes(parser, "u")) {
		skip_source_name(parser);
		skip_operand(parser, 'A');
	} else if (!takes_row(parser, expression_rows)) {
		fail(parser);
	}
}

/* NOLINTEND(misc-no-recursion) */

char *mangling_simplify(const char *mangled)
{
	struct mangling_parser parser = { .at = mangled, .copied = mangled };

	expect(&parser, "_Z");
	descend(&parser, skip_name);
	if (parser.failed) {
		array_deinit(&parser.output);
		return NULL;
	}
	write_text(&parser, parser.copied, parser.at);
	array_push(&parser.output, '\0');
	return parser.output.items;
}
