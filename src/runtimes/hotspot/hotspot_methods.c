/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_methods.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum {
	HAS_LINE_TABLE = 1,
	MAX_LINES_BYTES = 64 << 10,
	LINES_BYTES_PER_READ = 1024,
	LONG_LINE_ENTRY = 0xff,
	LINE_BITS = 3
};

void hotspot_methods_init(struct hotspot_methods *methods)
{
	table_init(&methods->table, sizeof(uint64_t), sizeof(struct hotspot_method));
	strings_init(&methods->names);
	methods->bytes = 0;
}

void hotspot_methods_deinit(struct hotspot_methods *methods)
{
	table_each(struct hotspot_method, method, &methods->table)
		free(method->lines);
	table_deinit(&methods->table);
	strings_deinit(&methods->names);
}

/* A class records only the base name of its source file.  By convention that lies in its package's folder. */
static string_id read_file_name(struct hotspot_methods *methods, uint64_t pool, uint64_t klass,
				const char *class_name)
{
	const struct hotspot_reader *reader = &methods->checker.reader;
	uint64_t index = hotspot_get(reader, pool, HS_POOL_FILE_INDEX) ?:
				 hotspot_get(reader, klass, HS_KLASS_FILE_INDEX);
	const char *slash = strrchr(class_name, '/');
	size_t folder_length = slash ? (size_t)(slash + 1 - class_name) : 0;
	char path[2 * HOTSPOT_MAX_SYMBOL_BYTES];

	memcpy(path, class_name, folder_length);
	if (!hotspot_read_symbol(reader, hotspot_pool_symbol(reader, pool, index), path + folder_length,
				 HOTSPOT_MAX_SYMBOL_BYTES))
		return 0;
	return strings_intern(&methods->names, path);
}

/* The table follows the bytecode.  Its size is not recorded, so this takes the rest of the ConstMethod. */
static void read_lines(const struct hotspot_reader *reader, struct hotspot_method *method, uint64_t constant)
{
	uint64_t start = method->bytecode + method->bytecode_size;
	uint64_t end = constant + hotspot_get(reader, constant, HS_CONST_WORDS) * sizeof(uint64_t);

	if (end <= start || !(hotspot_get(reader, constant, HS_CONST_FLAGS) & HAS_LINE_TABLE))
		return;

	size_t size = MIN(end - start, MAX_LINES_BYTES);

	method->lines = xmalloc(size);
	method->lines_size = hotspot_read(reader, start, method->lines, size) ? (uint32_t)size : 0;
}

static bool read_method(struct hotspot_methods *methods, struct hotspot_method *method)
{
	struct hotspot_reader reader = hotspot_stamp_begin(&method->stamp, &methods->checker);
	uint64_t constant = hotspot_get(&reader, method->address, HS_METHOD_CONST);
	uint64_t pool = hotspot_get(&reader, constant, HS_CONST_POOL);
	uint64_t bytecode_size = hotspot_get(&reader, constant, HS_CONST_CODE_SIZE);
	uint64_t name_index = hotspot_get(&reader, constant, HS_CONST_NAME_INDEX);
	uint64_t klass = hotspot_get(&reader, pool, HS_POOL_HOLDER);
	char name[HOTSPOT_MAX_SYMBOL_BYTES], class_name[HOTSPOT_MAX_SYMBOL_BYTES];
	char function[2 * HOTSPOT_MAX_SYMBOL_BYTES];

	if (!hotspot_read_symbol(&reader, hotspot_pool_symbol(&reader, pool, name_index), name,
				 sizeof(name)) ||
	    !hotspot_read_symbol(&reader, hotspot_get(&reader, klass, HS_KLASS_NAME), class_name,
				 sizeof(class_name)))
		return false;
	method->file = read_file_name(methods, pool, klass, class_name);
	hotspot_tidy_class_name(class_name);
	snprintf(function, sizeof(function), "%s.%s", class_name, name);
	method->function = strings_intern(&methods->names, function);
	method->bytecode = constant + reader.vm->sizes[HS_TYPE_CONST_METHOD];
	method->bytecode_size = (uint32_t)bytecode_size;
	read_lines(&methods->checker.reader, method, constant);
	methods->budget -= method->lines_size / LINES_BYTES_PER_READ;
	methods->bytes += sizeof(*method) + 2 * strlen(function) + method->lines_size;
	return true;
}

const struct hotspot_method *hotspot_methods_find(struct hotspot_methods *methods, uint64_t address)
{
	struct hotspot_method *method = table_find(&methods->table, &address), fresh = { .address = address };

	if (method && hotspot_stamp_holds(&method->stamp, &methods->checker))
		return method;
	methods->saw_unloading |= method != NULL;
	if (--methods->budget < 0 || address % sizeof(uint64_t) || !read_method(methods, &fresh))
		return NULL;
	if (!hotspot_stamp_end(&fresh.stamp, &methods->checker, methods->saw_unloading)) {
		free(fresh.lines);
		return NULL;
	}
	method = table_put(&methods->table, &address, NULL);
	free(method->lines);
	*method = fresh;
	return method;
}

struct hotspot_stamp *hotspot_methods_stamp(const struct hotspot_methods *methods, uint64_t address)
{
	struct hotspot_method *method = table_find(&methods->table, &address);

	return method ? &method->stamp : NULL;
}

static uint32_t read_signed(struct hotspot_stream *stream)
{
	uint32_t number = hotspot_stream_number(stream);

	return number >> 1 ^ -(number & 1);
}

/* The entries give the start of each line as changes from the entry before, and need not be in order. */
static uint32_t find_line(const struct hotspot_method *method, unsigned version, uint32_t index)
{
	struct hotspot_stream stream = { method->lines, method->lines + method->lines_size, version };
	uint32_t start = 0, line = 0, best_start = 0, best_line = 0;

	for (uint8_t entry; (entry = hotspot_stream_byte(&stream));) {
		start += entry == LONG_LINE_ENTRY ? read_signed(&stream) : (uint32_t)entry >> LINE_BITS;
		line += entry == LONG_LINE_ENTRY ? read_signed(&stream) : entry % (1U << LINE_BITS);
		if (start == index)
			return stream.failed ? 0 : line;
		if (start < index && start >= best_start) {
			best_start = start;
			best_line = line;
		}
	}
	return stream.failed ? 0 : best_line;
}

struct hotspot_scope hotspot_methods_scope(const struct hotspot_methods *methods,
					   const struct hotspot_method *method, uint32_t index)
{
	struct hotspot_scope scope = { method->function, method->file };

	if (method->lines_size && index < method->bytecode_size)
		scope.line = find_line(method, methods->checker.reader.vm->version, index);
	return scope;
}
