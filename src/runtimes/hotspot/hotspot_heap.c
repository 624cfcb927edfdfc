/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_heap.h"

#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "base/text.h"
#include "runtimes/hotspot/hotspot_amd64.h"

enum {
	MARK_BYTES = 8,
	MARK_FORWARDED = 3,
	COMPACT_KLASS_SHIFT = 42, /* in the mark word */
	MAX_SUPERCLASSES = 32,
	MAX_FIELDS_BYTES = 2048,
	MAX_STRING_UNITS = 256,
	METADATA_ARRAY_HEADER = 4,
	REFERENCE = 0,
};

static const struct {
	const char *klass, *name;
	uint8_t size;
} java_fields[JAVA_FIELDS] = {
	[JAVA_THREAD_NAME] = { "java/lang/Thread", "name", REFERENCE },
	[JAVA_THREAD_ADDRESS] = { "java/lang/Thread", "eetop", 8 },
	[JAVA_THREAD_BLOCKER] = { "java/lang/Thread", "parkBlocker", REFERENCE },
	[JAVA_THREAD_STATUS] = { "java/lang/Thread", "threadStatus", 4 },
	[JAVA_THREAD_HOLDER] = { "java/lang/Thread", "holder", REFERENCE },
	[JAVA_HOLDER_STATUS] = { "java/lang/Thread$FieldHolder", "threadStatus", 4 },
	[JAVA_VIRTUAL_CARRIER] = { "java/lang/VirtualThread", "carrierThread", REFERENCE },
	[JAVA_STRING_VALUE] = { "java/lang/String", "value", REFERENCE },
	[JAVA_STRING_CODER] = { "java/lang/String", "coder", 1 },
	[JAVA_LOCK_OWNER] = { "java/util/concurrent/locks/AbstractOwnableSynchronizer",
			      "exclusiveOwnerThread", REFERENCE },
};

/* Shenandoah copies objects while the program runs, and leaves the new address in the old mark word. */
static uint64_t resolve(const struct hotspot_reader *reader, uint64_t reference)
{
	if (reader->vm->flags[HS_Z_GENERATIONAL])
		return hotspot_amd64_uncolor(reference);

	uint64_t mark = reader->vm->flags[HS_SHENANDOAH] ? hotspot_read_word(reader, reference) : 0;

	return (mark & MARK_FORWARDED) == MARK_FORWARDED ? mark - MARK_FORWARDED : reference;
}

uint64_t hotspot_heap_root(const struct hotspot_heap *heap, uint64_t base, enum hotspot_field field)
{
	const struct hotspot_reader *reader = &heap->reader;
	uint64_t value = hotspot_get(reader, base, field);

	return resolve(reader,
		       reader->vm->members[field].is_handle ? hotspot_read_word(reader, value) : value);
}

static uint64_t read_reference(const struct hotspot_reader *reader, uint64_t address)
{
	const struct hotspot_vm *vm = reader->vm;

	if (!vm->flags[HS_COMPRESSED_OOPS])
		return resolve(reader, hotspot_read_word(reader, address));

	uint64_t narrow = hotspot_read_number(reader, address, sizeof(uint32_t));

	return narrow ? resolve(reader, vm->oop_base + (narrow << vm->oop_shift)) : 0;
}

static unsigned header_bytes(const struct hotspot_vm *vm)
{
	if (vm->flags[HS_COMPACT_HEADERS])
		return MARK_BYTES;
	return MARK_BYTES + (vm->flags[HS_COMPRESSED_KLASSES] ? sizeof(uint32_t) : sizeof(uint64_t));
}

uint64_t hotspot_heap_klass(const struct hotspot_heap *heap, uint64_t object)
{
	const struct hotspot_reader *reader = &heap->reader;
	const struct hotspot_vm *vm = reader->vm;

	if (!object)
		return 0;

	uint64_t klass =
		vm->flags[HS_COMPACT_HEADERS] ?
			hotspot_read_word(reader, object) >> COMPACT_KLASS_SHIFT :
			hotspot_read_number(reader, object + MARK_BYTES, header_bytes(vm) - MARK_BYTES);

	return klass && vm->flags[HS_COMPRESSED_KLASSES] ? vm->klass_base + (klass << vm->klass_shift) :
							   klass;
}

static bool read_klass_name(const struct hotspot_reader *reader, uint64_t klass, char *name, size_t size)
{
	return hotspot_read_symbol(reader, hotspot_get(reader, klass, HS_KLASS_NAME), name, size);
}

/* The class that a java.lang.Class stands for. */
static uint64_t mirrored_klass(const struct hotspot_reader *reader, uint64_t mirror)
{
	return hotspot_read_word(reader, mirror + hotspot_get_static(reader, HS_MIRROR_KLASS_OFFSET));
}

bool hotspot_heap_class_name(const struct hotspot_heap *heap, uint64_t object, char *name, size_t size)
{
	const struct hotspot_reader *reader = &heap->reader;
	char own[HOTSPOT_MAX_SYMBOL_BYTES], mirrored[HOTSPOT_MAX_SYMBOL_BYTES];

	if (!read_klass_name(reader, hotspot_heap_klass(heap, object), own, sizeof(own)))
		return false;

	bool is_mirror = strcmp(own, "java/lang/Class") == 0 &&
			 read_klass_name(reader, mirrored_klass(reader, object), mirrored, sizeof(mirrored));

	hotspot_tidy_class_name(is_mirror ? mirrored : own);
	return snprintf(name, size, "%s%s", is_mirror ? mirrored : own, is_mirror ? ".class" : "") > 0;
}

static bool is_symbol(const struct hotspot_reader *reader, uint64_t symbol, const char *wanted)
{
	char text[HOTSPOT_MAX_SYMBOL_BYTES];

	return hotspot_read_symbol(reader, symbol, text, sizeof(text)) && strcmp(text, wanted) == 0;
}

/* Up to JDK 20, a class lists its fields in an array of these. */
struct field_record {
	uint16_t access, name_index, type_index, value_index;
	uint32_t tagged_offset;
};

static uint32_t find_in_records(const struct hotspot_reader *reader, uint64_t klass, const char *name)
{
	enum { TAG_BITS = 2 };
	struct field_record records[MAX_FIELDS_BYTES / sizeof(struct field_record)];
	uint64_t pool = hotspot_get(reader, klass, HS_KLASS_POOL);
	uint64_t array = hotspot_get(reader, klass, HS_KLASS_FIELDS);
	uint64_t count = hotspot_get(reader, klass, HS_KLASS_FIELD_COUNT);

	count = MIN(count, COUNT_OF(records));
	if (!hotspot_read(reader, array + METADATA_ARRAY_HEADER, records, count * sizeof(*records)))
		return 0;
	for (size_t i = 0; i < count; i++)
		if (is_symbol(reader, hotspot_pool_symbol(reader, pool, records[i].name_index), name))
			return records[i].tagged_offset >> TAG_BITS;
	return 0;
}

static uint32_t find_in_stream(const struct hotspot_reader *reader, uint64_t klass, const char *name)
{
	enum { FLAGS_WITH_A_NUMBER = 1 << 0 | 1 << 2 | 1 << 4 }; /* initialized, generic, contended */
	unsigned char bytes[MAX_FIELDS_BYTES];
	uint64_t pool = hotspot_get(reader, klass, HS_KLASS_POOL);
	uint64_t array = hotspot_get(reader, klass, HS_KLASS_FIELD_STREAM);
	size_t size = hotspot_read_number(reader, array, METADATA_ARRAY_HEADER);

	size = MIN(size, sizeof(bytes));
	if (!hotspot_read(reader, array + METADATA_ARRAY_HEADER, bytes, size))
		return 0;

	struct hotspot_stream stream = { bytes, bytes + size, reader->vm->version };
	uint32_t count = hotspot_stream_number(&stream);

	hotspot_stream_number(&stream); /* how many fields the JVM has added */
	for (; count && !stream.failed; count--) {
		enum { NAME, TYPE, OFFSET, ACCESS, FLAGS, PARTS };
		uint32_t parts[PARTS];

		for (int i = 0; i < PARTS; i++)
			parts[i] = hotspot_stream_number(&stream);
		for (int i = __builtin_popcount(parts[FLAGS] & FLAGS_WITH_A_NUMBER); i > 0; i--)
			hotspot_stream_number(&stream);
		if (is_symbol(reader, hotspot_pool_symbol(reader, pool, parts[NAME]), name))
			return parts[OFFSET];
	}
	return 0;
}

uint64_t hotspot_heap_locate(struct hotspot_heap *heap, uint64_t object, enum hotspot_java_field field)
{
	const struct hotspot_reader *reader = &heap->reader;
	uint64_t klass = hotspot_heap_klass(heap, object);

	for (int i = 0; klass && i < MAX_SUPERCLASSES;
	     i++, klass = hotspot_get(reader, klass, HS_KLASS_SUPER)) {
		if (!heap->fields[field].klass &&
		    is_symbol(reader, hotspot_get(reader, klass, HS_KLASS_NAME), java_fields[field].klass)) {
			heap->fields[field].offset =
				hotspot_vm_has(reader->vm, HS_KLASS_FIELDS) ?
					find_in_records(reader, klass, java_fields[field].name) :
					find_in_stream(reader, klass, java_fields[field].name);
			heap->fields[field].klass = heap->fields[field].offset ? klass : 0;
		}
		if (klass == heap->fields[field].klass)
			return object + heap->fields[field].offset;
	}
	return 0;
}

uint64_t hotspot_heap_get(struct hotspot_heap *heap, uint64_t object, enum hotspot_java_field field)
{
	uint64_t address = hotspot_heap_locate(heap, object, field);

	if (!address)
		return 0;
	if (java_fields[field].size == REFERENCE)
		return read_reference(&heap->reader, address);
	return hotspot_read_number(&heap->reader, address, java_fields[field].size);
}

/* The array is of chars in JDK 8.  Later it is of bytes, which are Latin-1 unless the coder says UTF-16. */
bool hotspot_heap_string(struct hotspot_heap *heap, uint64_t string, char *text, size_t size)
{
	const struct hotspot_reader *reader = &heap->reader;
	const struct hotspot_vm *vm = reader->vm;
	uint64_t array = hotspot_heap_get(heap, string, JAVA_STRING_VALUE);
	bool of_chars = vm->version == 8;

	if (!is_symbol(reader, hotspot_get(reader, hotspot_heap_klass(heap, array), HS_KLASS_NAME),
		       of_chars ? "[C" : "[B"))
		return false;

	bool wide = of_chars || hotspot_heap_get(heap, string, JAVA_STRING_CODER);
	size_t count = hotspot_read_number(reader, array + header_bytes(vm), sizeof(uint32_t));
	unsigned start = header_bytes(vm) + sizeof(uint32_t);
	uint16_t units[MAX_STRING_UNITS];
	unsigned char bytes[MAX_STRING_UNITS];

	count = MIN(wide && !of_chars ? count / 2 : count, MAX_STRING_UNITS);
	if (vm->version < 23)
		start = roundup(start, sizeof(uint64_t));
	if (!hotspot_read(reader, array + start, wide ? (void *)units : bytes, count << wide))
		return false;
	for (size_t i = 0; i < count && !wide; i++)
		units[i] = bytes[i];
	text_from_utf16(units, count, text, size);
	return true;
}
