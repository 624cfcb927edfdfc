/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_function.h"

#include <ctype.h>

#include "base/text.h"

enum { MAX_SOURCE_UNITS = 64 << 20, CHUNK_UNITS = 128 << 10, MAX_LINES = 2 << 20, ENTRY_BYTES = 64 };
enum { DEBUG_INFO_SCRIPT = 24, INTERPRETER_DATA_BYTECODE = 8 };

/* The slots of a ScopeInfo.  From MANY_LOCALS on, one table takes the place of its locals' names. */
enum { SCOPE_LOCAL_COUNT = 2, SCOPE_START = 3, MANY_LOCALS = 75 };

#define NO_SCRIPT UINT32_MAX

struct script {
	uint64_t object, id, length; /* the key */
	string_id file;
	int32_t line_offset;
	ARRAY(uint32_t) line_starts; /* empty if the source could not be read */
};

void v8_functions_init(struct v8_functions *functions, struct v8_heap *heap)
{
	*functions = (struct v8_functions){ heap };
	strings_init(&functions->strings);
	table_init(&functions->scripts, offsetof(struct script, file), sizeof(struct script));
}

void v8_functions_deinit(struct v8_functions *functions)
{
	table_each(struct script, script, &functions->scripts)
		array_deinit(&script->line_starts);
	table_deinit(&functions->scripts);
	strings_deinit(&functions->strings);
}

static string_id intern(struct v8_functions *functions, const char *text)
{
	functions->bytes += strlen(text) + ENTRY_BYTES;
	return strings_intern(&functions->strings, text);
}

/* V8 makes its own table of lines only when it first needs one. */
static bool find_lines(struct v8_heap *heap, uint64_t source, struct script *script)
{
	enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };
	AUTO_FREE uint16_t *units = xreallocarray(NULL, MIN(script->length, CHUNK_UNITS) + 1, sizeof(*units));
	uint16_t last = 0;

	array_push(&script->line_starts, 0);
	for (uint32_t from = 0; from < script->length; from += CHUNK_UNITS) {
		uint32_t count = (uint32_t)MIN(script->length - from, CHUNK_UNITS);

		if (script->line_starts.count > MAX_LINES ||
		    !v8_heap_string_units(heap, source, from, count, units))
			return false;
		for (uint32_t i = 0; i < count; last = units[i++]) {
			uint16_t unit = units[i];

			if (unit == '\n' && last == '\r')
				++*array_last(&script->line_starts);
			else if (unit == '\n' || unit == '\r' || unit == LINE_SEPARATOR ||
				 unit == PARAGRAPH_SEPARATOR)
				array_push(&script->line_starts, from + i + 1);
		}
	}
	return true;
}

static unsigned line_of(const struct script *script, int32_t character)
{
	if (character < 0 || (uint64_t)character > script->length)
		return 0;

	size_t line =
		BISECT(i, script->line_starts.count, script->line_starts.items[i] <= (uint32_t)character);

	return line ? (unsigned)MAX((int64_t)line + script->line_offset, 0) : 0;
}

/* An ES module is named by a URL.  This turns that of a file into its path, in place. */
static void url_to_path(char *name)
{
	char *out = name;

	if (!text_starts_with(name, "file:///"))
		return;
	for (const char *in = name + strlen("file://"); *in; in++) {
		if (in[0] == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
			*out++ = (char)strtol((char[]){ in[1], in[2], 0 }, NULL, 16);
			in += 2;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
}

static uint64_t script_of(struct v8_heap *heap, uint64_t shared)
{
	uint64_t script = v8_heap_field(heap, shared, heap->layout->shared_script);

	if (v8_heap_type(heap, script) == heap->layout->type.debug_info)
		script = v8_heap_field(heap, script, DEBUG_INFO_SCRIPT);
	return v8_heap_type(heap, script) == heap->layout->type.script ? script : 0;
}

static struct script *add_script(struct v8_functions *functions, const struct script *key)
{
	struct v8_heap *heap = functions->heap;
	uint64_t name = v8_heap_field(heap, key->object, V8_SCRIPT_NAME);
	AUTO_FREE char *file = v8_heap_string(heap, name);

	/* Code from eval has `undefined` for a name. */
	if (!file && (v8_heap_type(heap, name) == V8_NO_TYPE || v8_heap_string_length(heap, name) >= 0))
		return NULL;
	if (file)
		url_to_path(file);

	struct script *script = table_put(&functions->scripts, key, NULL);

	script->file = intern(functions, file && *file ? file : "<anonymous>");
	script->line_offset = v8_smi(v8_heap_field(heap, key->object, V8_SCRIPT_LINE_OFFSET));
	functions->bytes += sizeof(*script);
	return script;
}

/* A source that was moved while it was read is read again for the script's next function. */
static const struct script *read_script(struct v8_functions *functions, uint64_t object)
{
	struct v8_heap *heap = functions->heap;
	uint64_t source = v8_heap_field(heap, object, V8_SCRIPT_SOURCE);
	int64_t length = v8_heap_string_length(heap, source);
	struct script key = { object, v8_heap_field(heap, object, V8_SCRIPT_ID), (uint64_t)length };
	struct script *script = table_find(&functions->scripts, &key) ?: add_script(functions, &key);

	if (script && !script->line_starts.count && key.length <= MAX_SOURCE_UNITS &&
	    functions->bytes < V8_MAX_CACHE_BYTES) {
		if (!find_lines(heap, source, script))
			array_deinit(&script->line_starts);
		functions->bytes += script->line_starts.capacity * sizeof(uint32_t);
	}
	return script;
}

static uint64_t scope_slot(struct v8_heap *heap, uint64_t scope, int64_t index)
{
	return v8_heap_field(heap, scope, (index + 1) * V8_WORD);
}

/*
 * Finds the name in a ScopeInfo, or else the one that V8 has inferred from an assignment, and where the
 * function starts.  The name is a Smi if there is none.  After the locals come: the name, the name's own
 * slot, the inferred name unless this is the top level of a script, and in older versions the start.
 */
static uint64_t read_scope(struct v8_heap *heap, uint64_t scope, int32_t *start)
{
	int first = heap->layout->scope_first_variable;
	int64_t locals = v8_smi(scope_slot(heap, scope, SCOPE_LOCAL_COUNT));
	int64_t at = first + (locals < MANY_LOCALS ? locals : 1) + locals;
	uint64_t name = scope_slot(heap, scope, at), inferred = scope_slot(heap, scope, at + 2);

	*start = v8_smi(
		scope_slot(heap, scope, first > SCOPE_START ? SCOPE_START : at + 2 + !v8_is_smi(inferred)));
	if (!v8_is_smi(name) && v8_heap_string_length(heap, name))
		return name;
	return v8_heap_string_length(heap, inferred) > 0 ? inferred : 0;
}

static string_id anonymous_name(struct v8_functions *functions, const struct script *script, int32_t start)
{
	const char *file = strings_text(&functions->strings, script->file);
	unsigned line = line_of(script, start);

	if (file[0] == '/')
		file = basename(file);

	AUTO_FREE char *name =
		line ? xasprintf("(anonymous %s:%u)", file, line) : xasprintf("(anonymous %s)", file);

	return intern(functions, name);
}

struct v8_function v8_function_read(struct v8_functions *functions, uint64_t shared)
{
	struct v8_heap *heap = functions->heap;
	uint64_t object =
		v8_heap_type(heap, shared) == heap->layout->type.shared ? script_of(heap, shared) : 0;
	const struct script *script = object ? read_script(functions, object) : NULL;
	uint64_t string = v8_heap_field(heap, shared, heap->layout->shared_name);
	int32_t start = -1;

	if (script && v8_heap_type(heap, string) == heap->layout->type.scope_info)
		string = read_scope(heap, string, &start);

	AUTO_FREE char *name = v8_is_smi(string) ? xstrdup("") : v8_heap_string(heap, string);

	if (!script || !name)
		return (struct v8_function){ 0 };
	return (struct v8_function){ *name ? intern(functions, name) :
					     anonymous_name(functions, script, start),
				     table_index(&functions->scripts, script) };
}

struct v8_function v8_function_named(struct v8_functions *functions, const char *name)
{
	return (struct v8_function){ intern(functions, name), NO_SCRIPT };
}

struct source_frame v8_function_describe(const struct v8_functions *functions, struct v8_function function,
					 int32_t character)
{
	struct source_frame frame = { strings_text(&functions->strings, function.name),
				      .origin = SOURCE_JIT };

	if (function.script != NO_SCRIPT) {
		const struct script *script = table_at(&functions->scripts, function.script);

		frame.file = strings_text(&functions->strings, script->file);
		frame.line = line_of(script, character);
	}
	return frame;
}

uint64_t v8_function_bytecode(struct v8_heap *heap, uint64_t shared)
{
	const struct v8_layout *layout = heap->layout;
	uint64_t data = v8_heap_field(heap, shared, V8_SHARED_DATA);

	if (v8_heap_type(heap, data) == layout->type.code)
		data = v8_heap_field(heap, data, layout->code_data);
	if (v8_heap_type(heap, data) == layout->type.interpreter_data)
		data = v8_heap_field(heap, data, INTERPRETER_DATA_BYTECODE);
	return v8_heap_type(heap, data) == layout->type.bytecode ? data : 0;
}

bool v8_function_stamp(struct v8_heap *heap, struct v8_stamp *stamp, uint64_t shared)
{
	return v8_heap_stamp(heap, stamp, shared, V8_SHARED_DATA, (size_t)heap->layout->shared_script) &&
	       v8_heap_stamp(heap, stamp, script_of(heap, shared), V8_SCRIPT_ID, V8_WORD);
}
