/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/short_name.h"

#include <ctype.h>
#include <string.h>

enum { MIN_CUT_MIDDLE_WIDTH = 20 };

/*
 * "a<b<c>>::f" becomes "a<>::f", and Rust's "<a as b>::f" becomes "a::f".
 * Brackets that do not pair, as an operator's, leave the name as it is.
 */
static char *without_arguments(const char *name)
{
	char *text = xstrdup(name), *out = text;
	int depth = *name == '<', shown_depth = depth;

	for (const char *at = name + depth; *at && depth >= 0; at++) {
		bool ends_type = shown_depth && depth == 1 && (*at == '>' || !strncmp(at, " as ", 4));

		depth -= *at == '>';
		shown_depth &= !ends_type;
		if (depth <= shown_depth && !ends_type && (*at != '>' || (out > text && out[-1] == '<')))
			*out++ = *at;
		depth += *at == '<';
	}
	*out = '\0';
	return depth ? memcpy(text, name, strlen(name) + 1) : text;
}

/* The name after its first "/", "::" or ".", or NULL.  A " (file.c:12)" suffix is never split. */
static const char *after_qualifier(const char *name)
{
	const char *at = name + strcspn(name, "/ ");

	if (*at != '/')
		at = name + strcspn(name, ":. ");
	if (*name == '[' || !*at || *at == ' ' || (*at == ':' && at[1] != ':'))
		return NULL;
	at += strspn(at, ":/.");

	/* In "run.part.0" and "Serve.func1" the part before the dot is the name, so it is kept. */
	return *at && (at[-1] != '.' || isupper((unsigned char)*at) || *at == '(') ? at : NULL;
}

void short_name_draw(struct line *line, uint32_t style, const char *name)
{
	size_t room = (size_t)line_room(line);

	if (text_width(name) <= room) {
		line_put(line, style, name);
		return;
	}

	if (text_glob("[*+0x*]", name)) {
		line_fit(line, style, name, TEXT_CUT_START);
		return;
	}

	AUTO_FREE char *plain = without_arguments(name);
	const char *rest = plain, *next;

	while (text_width(rest) + (rest > plain) > room && (next = after_qualifier(rest)))
		rest = next;
	if (rest > plain && text_width(rest) < room)
		line_put(line, style, "…");
	line_fit(line, style, rest, room < MIN_CUT_MIDDLE_WIDTH ? TEXT_CUT_END : TEXT_CUT_MIDDLE);
}
