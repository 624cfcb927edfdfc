/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_code.h"

#include "base/alloc.h"
#include "runtimes/python/python_naming.h"
#include "runtimes/python/python_object.h"
#include "runtimes/python/python_tables.h"

enum {
	MAX_CACHE_BYTES = 8 << 20, /* beyond what the budget of one reader can add */
	MAX_LINES_BYTES = 1 << 20,
	NAME_SIZE = 256,
	FILE_SIZE = 1024,
	HEAD_BYTES = 160, /* of a code object, or of most strings */
	FLAG_COROUTINE = 0x80,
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
	free(code->lines);
	*code = (struct python_code){ .last_offset = INT64_MIN };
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
}

/* A table that is too long costs its lines, and not the name. */
static bool load_lines(struct python_reader *reader, struct python_code *code)
{
	uint64_t size = python_body(reader, code->line_table, 0);

	if (!size || size > MAX_LINES_BYTES)
		return true;
	code->lines = xmalloc(size);
	code->lines_size = size;
	return python_read(reader, code->line_table + reader->at[PY_BYTES_DATA], code->lines, size);
}

/* `caller` may be NULL. */
static bool refresh(struct python_codes *codes, struct python_reader *reader, struct python_code *code,
		    const struct python_frame *frame, const struct python_frame *caller)
{
	uint64_t object = frame->code_object, line_table = python_member(reader, object, PY_CODE_LINES);
	int32_t first_line = python_int_member(reader, object, PY_CODE_FIRST_LINE);
	char name[NAME_SIZE], file[FILE_SIZE];

	if (!python_is_a(reader, object, "code") ||
	    !python_string(reader, python_member(reader, object, PY_CODE_NAME), name, sizeof(name)) ||
	    !python_string(reader, python_member(reader, object, PY_CODE_FILE), file, sizeof(file)))
		return false;
	if (code->function && code->line_table == line_table && code->first_line == first_line &&
	    strcmp(code->name, name) == 0 && strcmp(code->file, file) == 0)
		return true;
	clear_code(code);
	code->name = xstrdup(name);
	code->file = xstrdup(file);
	code->line_table = line_table;
	code->first_line = first_line;
	code->is_coroutine = python_int_member(reader, object, PY_CODE_FLAGS) & FLAG_COROUTINE;
	if (load_lines(reader, code))
		code->function = python_naming_function(reader, frame, caller, name, file);
	codes->bytes += code->lines_size + strlen(file) + 2 * strlen(name);
	return code->function;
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

static unsigned line_of(struct python_reader *reader, const struct python_frame *frame)
{
	struct python_code *code = frame->code;
	int64_t offset = python_frame_offset(reader, frame);

	if (offset == code->last_offset)
		return code->last_line;
	if (offset < -2 || offset > INT32_MAX || !python_reader_charge(reader, code->lines_size))
		return 0;
	code->last_offset = offset;
	return code->last_line = offset < 0 ? (unsigned)MAX(code->first_line, 0) :
					      python_tables_line(reader->minor, code->lines, code->lines_size,
								 code->first_line, (uint32_t)offset);
}

/* Has the code objects read in one call, and then their strings in another. */
static void want_codes(struct python_codes *codes, struct python_reader *reader,
		       const python_frame_list *frames)
{
	array_each(frame, frames)
		python_reader_want(reader, frame->code_object, HEAD_BYTES);
	array_each(frame, frames) {
		uint64_t object = frame->code_object;

		frame->code = entry_for(codes, frame);
		python_reader_want(reader, python_member(reader, object, PY_CODE_NAME), HEAD_BYTES);
		python_reader_want(reader, python_member(reader, object, PY_CODE_FILE), HEAD_BYTES);
		if (!frame->code->function) {
			python_reader_want(reader, python_member(reader, object, PY_CODE_LINES), HEAD_BYTES);
			python_reader_want(reader, frame->globals, HEAD_BYTES);
		}
	}
}

/* From 3.13 a frame of the interpreter's own lies between a class's caller and its __init__. */
static bool is_trampoline(const struct python_code *code)
{
	return strcmp(code->name, "__init__") == 0 && strcmp(code->file, "__init__") == 0;
}

bool python_codes_describe(struct python_codes *codes, struct python_reader *reader,
			   python_frame_list *frames)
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

		if (frame.code->checked != codes->serial &&
		    !refresh(codes, reader, frame.code, &frame, caller))
			break;
		frame.code->checked = codes->serial;
		frame.code->mark = 0;
		frame.line = line_of(reader, &frame);
		if (!is_trampoline(frame.code))
			frames->items[kept++] = frame;
	}

	bool whole = i == frames->count;

	frames->count = kept;
	return whole;
}
