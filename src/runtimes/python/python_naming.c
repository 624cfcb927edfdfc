/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_naming.h"

#include <stdio.h>

#include "runtimes/python/python_object.h"

/* __name__ is a module's first global. */
enum { EARLY_GLOBALS = 8, MAX_BASES = 16, MAX_CELLS = 8, NAME_SIZE = 256 };

/* The main program, and code that was run with bare globals, go by their file if they have one. */
static void name_module(struct python_reader *reader, uint64_t globals, const char *file, char *text,
			size_t size)
{
	struct python_entries entries = python_dict(reader, globals);
	const char *base = basename(file);

	entries.count = MIN(entries.count, EARLY_GLOBALS);

	uint64_t name = python_value_of(reader, entries, "__name__");

	text[0] = 0;
	if (python_is_a(reader, name, "str"))
		python_string(reader, name, text, size);

	bool unnamed = !text[0] || strcmp(text, "__main__") == 0 || strcmp(text, "__mp_main__") == 0;

	if (unnamed && base[0] && base[0] != '<')
		snprintf(text, size, "%.*s", (int)strcspn(base, "."), base);
}

/* A classmethod, staticmethod or property begins with its function. */
static uint64_t qualname_if_running(struct python_reader *reader, uint64_t member, uint64_t code)
{
	uint64_t function = python_is_a(reader, member, "function") ? member : python_body(reader, member, 0);

	if (python_member(reader, function, PY_FUNCTION_CODE) != code ||
	    !python_is_a(reader, function, "function"))
		return 0;
	return python_member(reader, function, PY_FUNCTION_QUALNAME);
}

/* Names are interned, so a class's dictionary can be searched by the name's address. */
static uint64_t qualname_in_class(struct python_reader *reader, uint64_t type, uint64_t code)
{
	uint64_t mro = python_member(reader, type, PY_TYPE_MRO);
	uint64_t name = python_member(reader, code, PY_CODE_NAME);
	uint64_t bases = python_tuple_length(reader, mro), found = 0;

	for (uint64_t i = 0; i < MIN(bases, MAX_BASES) && !found; i++) {
		uint64_t base = python_tuple_item(reader, mro, i);
		struct python_entries members =
			python_dict(reader, python_member(reader, base, PY_TYPE_DICT));

		for (uint64_t j = 0; j < members.count && !found && reader->budget > 0; j++)
			if (python_key(reader, &members, j) == name)
				found = qualname_if_running(reader, python_value(reader, &members, j), code);
	}
	return found;
}

static uint64_t qualname_by_receiver(struct python_reader *reader, uint64_t receiver, uint64_t code)
{
	const uint64_t is_type = 1ULL << 31;
	uint64_t type = python_member(reader, receiver, PY_OBJECT_TYPE);
	bool is_class = python_member(reader, type, PY_TYPE_FLAGS) & is_type;

	return (is_class ? qualname_in_class(reader, receiver, code) : 0) ?:
		       qualname_in_class(reader, type, code);
}

/* An argument that an inner function uses has moved to a cell, which follows the locals. */
static uint64_t qualname_of_method(struct python_reader *reader, const struct python_frame *frame)
{
	uint64_t code = frame->code_object, self = python_frame_local(reader, frame, 0), found = 0;
	uint64_t locals = (uint32_t)python_int_member(reader, code, PY_CODE_LOCAL_COUNT);

	if (self || !locals)
		return locals ? qualname_by_receiver(reader, self, code) : 0;
	for (uint64_t i = 0; i < MAX_CELLS && !found; i++) {
		uint64_t cell = python_frame_local(reader, frame, locals + i);

		if (!python_is_a(reader, cell, "cell"))
			break;
		found = qualname_by_receiver(reader, python_body(reader, cell, 0), code);
	}
	return found;
}

/* The code that defines a function has that function's code among its constants, and then its name. */
static uint64_t qualname_by_definer(struct python_reader *reader, uint64_t definer, uint64_t code)
{
	uint64_t constants = python_member(reader, definer, PY_CODE_CONSTANTS);
	uint64_t count = python_tuple_length(reader, constants);

	for (uint64_t i = 0; i + 1 < count && reader->budget > 0; i++)
		if (python_tuple_item(reader, constants, i) == code)
			return python_tuple_item(reader, constants, i + 1);
	return 0;
}

/* Before 3.11 only a function object has a qualified name, and a frame does not point to its function. */
static bool find_qualname(struct python_reader *reader, const struct python_frame *frame,
			  const struct python_frame *caller, const char *name, char *text, size_t size)
{
	uint64_t qualname = caller ? qualname_by_definer(reader, caller->code_object, frame->code_object) : 0;

	qualname = qualname ?: qualname_of_method(reader, frame);
	if (!python_is_a(reader, qualname, "str") || !python_string(reader, qualname, text, size))
		return false;

	/* functools.wraps gives a wrapper the name of another function. */
	const char *dot = strrchr(text, '.');

	return dot && strcmp(dot + 1, name) == 0;
}

char *python_naming_function(struct python_reader *reader, const struct python_frame *frame,
			     const struct python_frame *caller, const char *name, const char *file)
{
	char module[NAME_SIZE], qualified[NAME_SIZE];

	name_module(reader, frame->globals, file, module, sizeof(module));
	if (reader->minor <= 10 && find_qualname(reader, frame, caller, name, qualified, sizeof(qualified)))
		name = qualified;
	return xasprintf("%s%s%s", module, module[0] ? "." : "", name);
}

uint64_t python_naming_self(struct python_reader *reader, const struct python_frame *frame)
{
	if (python_int_member(reader, frame->code_object, PY_CODE_LOCAL_COUNT) <= 0)
		return 0;

	uint64_t self = python_frame_local(reader, frame, 0);

	return python_is_a(reader, self, "cell") ? python_body(reader, self, 0) : self;
}

bool python_naming_object(struct python_reader *reader, const struct python_frame *frame, uint64_t object,
			  char *text, size_t size)
{
	uint64_t self = python_naming_self(reader, frame);
	uint64_t key = python_key_of(reader, python_attributes(reader, self), object);
	char owner[NAME_SIZE], name[PYTHON_NAME_SIZE];

	if (key) {
		snprintf(owner, sizeof(owner), "%s", python_type_name(reader, self).text);
	} else {
		char file[4 * NAME_SIZE];

		key = python_key_of(reader, python_dict(reader, frame->globals), object);
		python_string(reader, python_member(reader, frame->code_object, PY_CODE_FILE), file,
			      sizeof(file));
		name_module(reader, frame->globals, file, owner, sizeof(owner));
	}
	return python_is_a(reader, key, "str") && python_string(reader, key, name, sizeof(name)) &&
	       snprintf(text, size, "%s%s%s", owner, owner[0] ? "." : "", name) > 0;
}
