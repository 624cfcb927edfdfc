/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_code.h"

#include "base/alloc.h"
#include "runtimes/python/python_naming.h"
#include "runtimes/python/python_object.h"
#include "runtimes/python/python_tables.h"

enum {
	MAX_CACHE_BYTES = 4 << 20,
	MAX_LINES_BYTES = 1 << 20,
	NAME_SIZE = 256,
	FILE_SIZE = 1024,
	HEAD_BYTES = 160, /* of a code object, or of most strings */
	FLAG_COROUTINE = 0x80,
	SETTLED_MATCHES = 4,
};

/* The module's name comes from the globals. */
struct code_entry {
	uint64_t object, globals;
	struct python_code *code;
};

void python_codes_init(struct python_codes *codes)
{
	*codes = (struct python_codes){ 0 };
	table_init(&codes->table, offsetof(struct code_entry, code), sizeof(struct code_entry));
}

static void clear_code(struct python_code *code)
{
	free(code->function);
	free(code->file);
	free(code->name);
	code->function = code->file = code->name = NULL;
}

static void clear(struct python_codes *codes)
{
	table_each(struct code_entry, entry, &codes->table) {
		clear_code(entry->code);
		free(entry->code);
	}
	table_clear(&codes->table);
	codes->bytes = 0;
}

void python_codes_deinit(struct python_codes *codes)
{
	clear(codes);
	table_deinit(&codes->table);
	array_deinit(&codes->lines);
}

/* Reads a code object's table of lines into codes->lines. */
static bool read_lines(struct python_codes *codes, struct python_reader *reader, uint64_t object)
{
	uint64_t table = python_member(reader, object, PY_CODE_LINES);
	size_t size = python_body(reader, table, 0);

	size = MIN(size, MAX_LINES_BYTES);
	array_reserve(&codes->lines, size + 1);
	codes->lines.count = size;
	return python_read(reader, table + reader->at[PY_BYTES_DATA], codes->lines.items, size);
}

/* 0 if the lines are unreadable.  Code that is compiled again under one name differs only in them. */
static uint64_t hash_lines(struct python_codes *codes, struct python_reader *reader, uint64_t object)
{
	return read_lines(codes, reader, object) ? hash_bytes(codes->lines.items, codes->lines.count) : 0;
}

/* `caller` may be NULL. */
static bool refresh(struct python_codes *codes, struct python_reader *reader, struct python_code *code,
		    const struct python_frame *frame, const struct python_frame *caller, bool late)
{
	uint64_t object = frame->code_object;
	int32_t first_line = python_int_member(reader, object, PY_CODE_FIRST_LINE);
	char name[NAME_SIZE], file[FILE_SIZE];
	bool read = python_is_a(reader, object, "code") &&
		    python_string(reader, python_member(reader, object, PY_CODE_NAME), name, sizeof(name)) &&
		    python_string(reader, python_member(reader, object, PY_CODE_FILE), file, sizeof(file));
	bool same_names = read && code->function && code->first_line == first_line &&
			  strcmp(code->name, name) == 0 && strcmp(code->file, file) == 0;
	uint64_t lines_hash = read ? hash_lines(codes, reader, object) : 0;

	if (same_names && lines_hash && lines_hash == code->lines_hash) {
		code->matches += code->matches < SETTLED_MATCHES;
		return true;
	}
	if (lines_hash) {
		code->lines_hash = lines_hash;
		code->lines_bytes = (uint32_t)codes->lines.count;
	}
	code->replaced = code->function;
	if (!read || late)
		return false;
	if (same_names)
		return true;
	clear_code(code);
	code->name = xstrdup(name);
	code->file = xstrdup(file);
	code->first_line = first_line;
	code->is_coroutine = python_int_member(reader, object, PY_CODE_FLAGS) & FLAG_COROUTINE;
	code->function = python_naming_function(reader, frame, caller, name, file);
	codes->bytes += strlen(file) + strlen(name) + strlen(code->function);
	return true;
}

static struct python_code *entry_for(struct python_codes *codes, const struct python_frame *frame)
{
	struct code_entry key = { frame->code_object, frame->globals };
	struct code_entry *entry = table_put(&codes->table, &key, NULL);

	if (!entry->code) {
		entry->code = xcalloc(1, sizeof(*entry->code));
		codes->bytes += sizeof(*entry) + sizeof(*entry->code);
	}
	return entry->code;
}

static unsigned line_of(struct python_codes *codes, struct python_reader *reader,
			const struct python_frame *frame)
{
	int64_t offset = python_frame_offset(reader, frame);

	if (offset < -2 || offset > INT32_MAX)
		return 0;
	if (offset < 0)
		return (unsigned)MAX(frame->code->first_line, 0);
	if (!read_lines(codes, reader, frame->code_object))
		return 0;
	return python_tables_line(reader->minor, codes->lines.items, codes->lines.count,
				  frame->code->first_line, (uint32_t)offset);
}

/* Has the code objects read in one call, with their parts where those last were; any others take a second. */
static void want_codes(struct python_codes *codes, struct python_reader *reader,
		       const python_frame_list *frames)
{
	static const enum python_field parts[PYTHON_CODE_PARTS] = { PY_CODE_NAME, PY_CODE_FILE,
								    PY_CODE_LINES };

	array_each(frame, frames) {
		frame->code = entry_for(codes, frame);
		python_reader_want(reader, frame->code_object, HEAD_BYTES);
		if (!frame->code->function)
			python_reader_want(reader, frame->globals, HEAD_BYTES);
		for (size_t i = 0; i < COUNT_OF(parts); i++)
			python_reader_want(
				reader, frame->code->parts[i],
				HEAD_BYTES + (parts[i] == PY_CODE_LINES ? frame->code->lines_bytes : 0));
	}
	array_each(frame, frames) {
		for (size_t i = 0; i < COUNT_OF(parts); i++) {
			frame->code->parts[i] = python_member(reader, frame->code_object, parts[i]);
			python_reader_want(reader, frame->code->parts[i], HEAD_BYTES);
		}
		if (!frame->code->function)
			python_reader_want(reader, python_member(reader, frame->globals, PY_DICT_KEYS),
					   HEAD_BYTES);
	}
}

/* From 3.13 a frame of the interpreter's own lies between a class's caller and its __init__. */
static bool is_trampoline(const struct python_code *code)
{
	return strcmp(code->name, "__init__") == 0 && strcmp(code->file, "__init__") == 0;
}

bool python_codes_are_settled(const struct python_codes *codes, const struct python_reader *reader,
			      const python_frame_list *frames)
{
	/* With copies of the bytecode for each thread, a line needs the frame itself. */
	if (codes->bytes > MAX_CACHE_BYTES || reader->at[PY_FRAME_COPY])
		return false;
	array_each(frame, frames) {
		const struct code_entry *entry =
			table_find(&codes->table, &(struct code_entry){ frame->code_object, frame->globals });

		if (!entry || entry->code->matches < SETTLED_MATCHES || entry->code->replaced)
			return false;
	}
	return true;
}

bool python_codes_describe(struct python_codes *codes, struct python_reader *reader,
			   python_frame_list *frames, bool late)
{
	size_t kept = 0, i = 0;

	if (codes->bytes > MAX_CACHE_BYTES)
		clear(codes);
	codes->serial++;
	python_reader_renew_budget(reader);
	want_codes(codes, reader, frames);
	for (; i < frames->count; i++) {
		struct python_frame frame = frames->items[i];
		const struct python_frame *caller = i + 1 < frames->count ? &frames->items[i + 1] : NULL;
		struct python_code *code = frame.code;
		bool checked = code->checked == codes->serial;

		if (!checked && !refresh(codes, reader, code, &frame, caller, late))
			break;
		if (!checked || code->last_instruction != frame.instruction)
			code->last_line = line_of(codes, reader, &frame);
		code->checked = codes->serial;
		code->last_instruction = frame.instruction;
		code->mark = 0;
		frame.line = code->last_line;
		if (!is_trampoline(code))
			frames->items[kept++] = frame;
	}

	bool whole = i == frames->count;

	frames->count = kept;
	return whole;
}
