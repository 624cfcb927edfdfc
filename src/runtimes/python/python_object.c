/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_object.h"

#include <string.h>

#include "base/macros.h"
#include "base/text.h"

enum {
	MAX_CHARACTERS = 1024,
	MAX_ENTRIES = 1 << 16,
	DIGIT_BITS = 30,

	STRING_KIND_MASK = 7,
	STRING_COMPACT = 1 << 3,
	STRING_ASCII = 1 << 4,

	TYPE_INLINE_VALUES = 1 << 2,
	TYPE_MANAGED_DICT = 1 << 4,
};

bool python_string(struct python_reader *reader, uint64_t object, char *text, size_t size)
{
	uint32_t state = (uint32_t)python_int_member(reader, object, PY_STRING_STATE) >>
			 reader->at[PY_STRING_KIND_BIT];
	size_t width = state & STRING_KIND_MASK, length = python_body(reader, object, 0), end = 0;
	uint64_t data = object + reader->at[state & STRING_ASCII ? PY_STRING_ASCII : PY_STRING_WIDE];
	unsigned char characters[MAX_CHARACTERS * sizeof(uint32_t)];

	length = MIN(length, MIN(size - 1, MAX_CHARACTERS));
	text[0] = 0;
	if (!(state & STRING_COMPACT) || (width != 1 && width != 2 && width != 4) ||
	    !python_read(reader, data, characters, length * width))
		return false;
	if (state & STRING_ASCII) {
		*(char *)mempcpy(text, characters, length) = 0;
		return true;
	}
	for (size_t i = 0; i < length && end + 4 < size; i++) {
		uint32_t character = 0;

		memcpy(&character, characters + i * width, width);
		end = (size_t)(text_encode(text + end, character) - text);
	}
	text[end] = 0;
	return true;
}

bool python_string_is(struct python_reader *reader, uint64_t object, const char *text)
{
	char found[PYTHON_NAME_SIZE];

	return python_body(reader, object, 0) == strlen(text) &&
	       python_string(reader, object, found, sizeof(found)) && strcmp(found, text) == 0;
}

struct python_type_name python_type_name(struct python_reader *reader, uint64_t object)
{
	uint64_t address = python_member(reader, python_member(reader, object, PY_OBJECT_TYPE), PY_TYPE_NAME);
	struct python_type_name name = { "" };
	size_t size = sizeof(name.text) - 1;
	size_t first = MIN(size, PYTHON_PAGE_BYTES - address % PYTHON_PAGE_BYTES);

	/* The name may end with the last page of its mapping. */
	if (python_read(reader, address, name.text, first) && strlen(name.text) == first)
		python_read(reader, address + first, name.text + first, size - first);
	return name;
}

bool python_is_a(struct python_reader *reader, uint64_t object, const char *type_name)
{
	return strcmp(python_type_name(reader, object).text, type_name) == 0;
}

uint64_t python_integer(struct python_reader *reader, uint64_t object)
{
	/* From 3.12 the count of digits has the sign and flags in its low three bits. */
	uint64_t count = python_body(reader, object, 0) >> (reader->minor >= 12 ? 3 : 0);

	if (count > 2 || !python_is_a(reader, object, "int"))
		return 0;

	uint64_t digits = python_read_number(reader, object + reader->at[PY_OBJECT_BODY] + PYTHON_WORD,
					     count * sizeof(uint32_t));

	return (uint32_t)digits | digits >> 32 << DIGIT_BITS;
}

uint64_t python_tuple_length(struct python_reader *reader, uint64_t tuple)
{
	uint64_t length = python_body(reader, tuple, 0);

	return length <= MAX_ENTRIES ? length : 0;
}

uint64_t python_tuple_item(struct python_reader *reader, uint64_t tuple, uint64_t index)
{
	return python_body(reader, tuple, index + 1);
}

/*
 * A PyDictKeysObject has a head, a table of indexes, and entries of a hash, a key and a value.  From 3.11 the
 * hash is left out if all keys are strings.  The values lie apart if the keys are shared.
 */
static struct python_entries entries_of(struct python_reader *reader, uint64_t keys, uint64_t values)
{
	struct python_entries entries = { .key_stride = 3 * PYTHON_WORD };

	if (reader->minor <= 10) {
		uint64_t slots = python_word(reader, keys + PYTHON_WORD);

		entries.count = python_word(reader, keys + 4 * PYTHON_WORD);
		entries.keys = keys + 5 * PYTHON_WORD +
			       slots * (slots <= 0xff	? 1 :
					slots <= 0xffff ? 2 :
							  4) +
			       PYTHON_WORD;
	} else {
		uint64_t sizes = python_word(reader, keys + PYTHON_WORD);
		bool has_hashes = !(sizes >> 16 & 0xff);

		entries.count = python_word(reader, keys + 3 * PYTHON_WORD);
		entries.keys =
			keys + 4 * PYTHON_WORD + (1ULL << (sizes >> 8 & 63)) + (has_hashes ? PYTHON_WORD : 0);
		entries.key_stride -= has_hashes ? 0 : PYTHON_WORD;
	}
	entries.count = entries.count <= MAX_ENTRIES ? entries.count : 0;
	entries.values =
		values ? values + (reader->minor >= 13 ? PYTHON_WORD : 0) : entries.keys + PYTHON_WORD;
	entries.value_stride = values ? PYTHON_WORD : entries.key_stride;
	return entries;
}

struct python_entries python_dict(struct python_reader *reader, uint64_t dict)
{
	return entries_of(reader, python_member(reader, dict, PY_DICT_KEYS),
			  python_member(reader, dict, PY_DICT_VALUES));
}

/* From 3.11 most objects have only values, under their type's keys, until their __dict__ is asked for. */
struct python_entries python_attributes(struct python_reader *reader, uint64_t object)
{
	uint64_t type = python_member(reader, object, PY_OBJECT_TYPE);
	uint64_t flags = python_member(reader, type, PY_TYPE_FLAGS), values = 0;

	if (reader->minor <= 10 || !(flags & TYPE_MANAGED_DICT)) {
		int64_t offset = (int64_t)python_member(reader, type, PY_TYPE_DICT_OFFSET);

		return python_dict(reader, offset > 0 ? python_word(reader, object + (uint64_t)offset) : 0);
	}

	uint64_t dict =
		python_word(reader, object - (reader->runtime->layout.free_threaded ? 1U : 3U) * PYTHON_WORD);

	if (reader->minor == 11)
		values = python_word(reader, object - 4 * PYTHON_WORD);
	else if (reader->minor == 12)
		values = dict & 1 ? dict + 1 : 0;
	else if (!dict && (flags & TYPE_INLINE_VALUES))
		values = object + python_member(reader, type, PY_TYPE_BYTES);
	return values ? entries_of(reader, python_member(reader, type, PY_TYPE_SHARED_KEYS), values) :
			python_dict(reader, dict);
}

uint64_t python_key(struct python_reader *reader, const struct python_entries *entries, uint64_t index)
{
	return python_word(reader, entries->keys + index * entries->key_stride);
}

uint64_t python_value(struct python_reader *reader, const struct python_entries *entries, uint64_t index)
{
	return python_word(reader, entries->values + index * entries->value_stride);
}

uint64_t python_value_of(struct python_reader *reader, struct python_entries entries, const char *key)
{
	for (uint64_t i = 0; i < entries.count && reader->budget > 0; i++)
		if (python_string_is(reader, python_key(reader, &entries, i), key))
			return python_value(reader, &entries, i);
	return 0;
}

uint64_t python_key_of(struct python_reader *reader, struct python_entries entries, uint64_t value)
{
	for (uint64_t i = 0; i < entries.count && reader->budget > 0; i++)
		if (python_value(reader, &entries, i) == value)
			return python_key(reader, &entries, i);
	return 0;
}
