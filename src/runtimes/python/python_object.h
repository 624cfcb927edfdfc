/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Python's basic objects: strings, types, dictionaries and attributes.  An object is its address, or 0. */
#pragma once

#include "runtimes/python/python_reader.h"

enum { PYTHON_NAME_SIZE = 64 };

/* A str as UTF-8, cut short to fit.  False, with an empty text, if the object does not look like one. */
bool python_string(struct python_reader *reader, uint64_t object, char *text, size_t size);

/* Whether the object is a str with this text, which is ASCII and shorter than PYTHON_NAME_SIZE. */
bool python_string_is(struct python_reader *reader, uint64_t object, const char *text);

/* The name of an object's type, as in "dict" or "_thread.lock"; empty if it cannot be read. */
struct python_type_name {
	char text[PYTHON_NAME_SIZE];
} python_type_name(struct python_reader *reader, uint64_t object);

bool python_is_a(struct python_reader *reader, uint64_t object, const char *type_name);

/* The value of an int from 0 to 2^60, or 0. */
uint64_t python_integer(struct python_reader *reader, uint64_t object);

/* A tuple's length, and one of its items, in versions before 3.14. */
uint64_t python_tuple_length(struct python_reader *reader, uint64_t tuple);
uint64_t python_tuple_item(struct python_reader *reader, uint64_t tuple, uint64_t index);

/* The entries of a dictionary, or the attributes of an object.  One that cannot be read has none. */
struct python_entries {
	uint64_t count;
	uint64_t keys, values; /* the addresses of the first of each */
	uint32_t key_stride, value_stride;
};

struct python_entries python_dict(struct python_reader *reader, uint64_t dict);
struct python_entries python_attributes(struct python_reader *reader, uint64_t object);

/* The value is 0 for an entry that was deleted. */
uint64_t python_key(struct python_reader *reader, const struct python_entries *entries, uint64_t index);
uint64_t python_value(struct python_reader *reader, const struct python_entries *entries, uint64_t index);

/* Both search the entries in order. */
uint64_t python_value_of(struct python_reader *reader, struct python_entries entries, const char *key);
uint64_t python_key_of(struct python_reader *reader, struct python_entries entries, uint64_t value);

static inline uint64_t python_attribute(struct python_reader *reader, uint64_t object, const char *name)
{
	return python_value_of(reader, python_attributes(reader, object), name);
}
