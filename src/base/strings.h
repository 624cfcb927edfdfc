/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * String interning.  Equal strings get equal ids, counted up from 0, which is
 * the empty string.  A string's text stays where it is until strings_deinit.
 */
#pragma once

#include "base/table.h"

typedef uint32_t string_id;

struct strings {
	struct table table;
};

void strings_init(struct strings *strings);
void strings_deinit(struct strings *strings);

/* NULL counts as the empty string. */
string_id strings_intern(struct strings *strings, const char *text);

/* Interns `length` bytes that need no terminator, or fewer if a NUL is among them. */
string_id strings_intern_bytes(struct strings *strings, const char *text, size_t length);

/* Finds the id of a text without adding it.  False if there is none. */
bool strings_find(const struct strings *strings, const char *text, string_id *id);

const char *strings_text(const struct strings *strings, string_id id);

static inline uint32_t strings_count(const struct strings *strings)
{
	return strings->table.count;
}
