/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_module.h"

#include "runtimes/python/python_object.h"

static uint64_t main_interpreter(struct python_reader *reader)
{
	uint64_t interpreter = python_member(reader, reader->runtime->state, PY_RUNTIME_INTERPRETERS), older;

	while ((older = python_member(reader, interpreter, PY_INTERP_NEXT)))
		interpreter = older;
	return interpreter;
}

static uint64_t find(struct python_module *module, struct python_reader *reader, const char *name)
{
	uint64_t modules = python_member(reader, main_interpreter(reader), PY_INTERP_MODULES);
	struct python_entries entries = python_dict(reader, modules);

	if (entries.count == module->searched)
		return 0;

	uint64_t object = python_value_of(reader, entries, name);

	module->searched = object ? 0 : entries.count;
	python_reader_renew_budget(reader);
	return object;
}

/* A module begins with its dictionary. */
static struct python_entries globals_of(struct python_reader *reader, uint64_t object)
{
	return python_dict(reader, python_body(reader, object, 0));
}

uint64_t python_module_global(struct python_module *module, struct python_reader *reader, const char *name,
			      const char *global)
{
	uint64_t its_name = python_value_of(reader, globals_of(reader, module->object), "__name__");

	if (!python_string_is(reader, its_name, name))
		module->object = find(module, reader, name);
	return python_value_of(reader, globals_of(reader, module->object), global);
}
