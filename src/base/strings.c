/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/strings.h"

#include <string.h>

#include "base/alloc.h"

struct interned {
	uint64_t key; /* the text's hash, or after a collision the next free number */
	char *text;
};

void strings_init(struct strings *strings)
{
	table_init(&strings->table, sizeof(uint64_t), sizeof(struct interned));
	strings_intern(strings, "");
}

void strings_deinit(struct strings *strings)
{
	table_each(struct interned, entry, &strings->table)
		free(entry->text);
	table_deinit(&strings->table);
}

string_id strings_intern(struct strings *strings, const char *text)
{
	return text ? strings_intern_bytes(strings, text, strlen(text)) : 0;
}

string_id strings_intern_bytes(struct strings *strings, const char *text, size_t length)
{
	length = strnlen(text, length);
	for (uint64_t key = hash_bytes(text, length);; key++) {
		bool added;
		struct interned *entry = table_put(&strings->table, &key, &added);

		if (added)
			entry->text = memcpy(xcalloc(length + 1, 1), text, length);
		if (strncmp(entry->text, text, length) == 0 && !entry->text[length])
			return table_index(&strings->table, entry);
	}
}

bool strings_find(const struct strings *strings, const char *text, string_id *id)
{
	const struct interned *entry;

	for (uint64_t key = hash_bytes(text, strlen(text)); (entry = table_find(&strings->table, &key));
	     key++) {
		if (strcmp(entry->text, text) == 0) {
			*id = table_index(&strings->table, entry);
			return true;
		}
	}
	return false;
}

const char *strings_text(const struct strings *strings, string_id id)
{
	const struct interned *entry = table_at(&strings->table, id);

	return entry->text;
}
