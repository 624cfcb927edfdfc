/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_vm.h"

#include <string.h>

#include "base/macros.h"
#include "runtimes/hotspot/hotspot_reader.h"

enum { MAX_ENTRIES = 8192, MAX_NAME_BYTES = 64, MAX_TYPE_BYTES = 4096, MAX_SHIFT = 16 };

static const struct field_name {
	const char *type, *name;
	enum hotspot_field field;
	uint8_t size; /* unless the table gives it a type of 16 bits */
} field_names[] = {
	{ "Abstract_VM_Version", "_vm_major_version", HS_MAJOR_VERSION, 4 },
	{ "Abstract_VM_Version", "_vm_security_version", HS_SECURITY_VERSION, 4 },
	{ "StubRoutines", "_call_stub_return_address", HS_CALL_STUB_RETURN, 8 },
	{ "AbstractInterpreter", "_code", HS_INTERPRETER, 8 },
	{ "Flag", "flags", HS_FLAGS, 8 },
	{ "Flag", "numFlags", HS_FLAG_COUNT, 8 },
	{ "Flag", "_name", HS_FLAG_NAME, 8 },
	{ "Flag", "_addr", HS_FLAG_ADDRESS, 8 },
	{ "JVMFlag", "flags", HS_FLAGS, 8 },
	{ "JVMFlag", "numFlags", HS_FLAG_COUNT, 8 },
	{ "JVMFlag", "_name", HS_FLAG_NAME, 8 },
	{ "JVMFlag", "_addr", HS_FLAG_ADDRESS, 8 },
	{ "GenericGrowableArray", "_len", HS_LIST_LENGTH, 4 },
	{ "GrowableArrayBase", "_len", HS_LIST_LENGTH, 4 },
	{ "GrowableArray<int>", "_data", HS_LIST_ITEMS, 8 },

	{ "Universe", "_narrow_oop._base", HS_OOP_BASE, 8 },
	{ "Universe", "_narrow_oop._shift", HS_OOP_SHIFT, 4 },
	{ "Universe", "_narrow_klass._base", HS_KLASS_BASE, 8 },
	{ "Universe", "_narrow_klass._shift", HS_KLASS_SHIFT, 4 },
	{ "CompressedOops", "_narrow_oop._base", HS_OOP_BASE, 8 },
	{ "CompressedOops", "_narrow_oop._shift", HS_OOP_SHIFT, 4 },
	{ "CompressedOops", "_base", HS_OOP_BASE, 8 },
	{ "CompressedOops", "_shift", HS_OOP_SHIFT, 4 },
	{ "CompressedKlassPointers", "_narrow_klass._base", HS_KLASS_BASE, 8 },
	{ "CompressedKlassPointers", "_narrow_klass._shift", HS_KLASS_SHIFT, 4 },
	{ "CompressedKlassPointers", "_base", HS_KLASS_BASE, 8 },
	{ "CompressedKlassPointers", "_shift", HS_KLASS_SHIFT, 4 },
	{ "Universe", "_collectedHeap", HS_JAVA_HEAP, 8 },
	{ "CollectedHeap", "_total_collections", HS_COLLECTIONS, 4 },
	{ "CollectedHeap", "_is_gc_active", HS_IN_PAUSE, 1 },
	{ "CollectedHeap", "_is_stw_gc_active", HS_IN_PAUSE, 1 },
	{ "java_lang_Class", "_klass_offset", HS_MIRROR_KLASS_OFFSET, 4 },

	{ "CodeCache", "_heap", HS_CODE_HEAP, 8 },
	{ "CodeCache", "_heaps", HS_CODE_HEAPS, 8 },
	{ "CodeHeap", "_memory", HS_HEAP_MEMORY, 8 },
	{ "CodeHeap", "_segmap", HS_HEAP_SEGMENT_MAP, 8 },
	{ "CodeHeap", "_log2_segment_size", HS_HEAP_SEGMENT_SHIFT, 4 },
	{ "VirtualSpace", "_low_boundary", HS_SPACE_START, 8 },
	{ "VirtualSpace", "_high_boundary", HS_SPACE_END, 8 },
	{ "HeapBlock::Header", "_used", HS_BLOCK_USED, 1 },
	{ "CodeBlob", "_name", HS_BLOB_NAME, 8 },
	{ "CodeBlob", "_size", HS_BLOB_SIZE, 4 },
	{ "CodeBlob", "_frame_size", HS_BLOB_FRAME_WORDS, 4 },
	{ "CodeBlob", "_code_begin", HS_BLOB_CODE, 8 },
	{ "CodeBlob", "_code_offset", HS_BLOB_CODE_OFFSET, 4 },
	{ "CodeBlob", "_data_offset", HS_BLOB_DATA_OFFSET, 4 },
	{ "CodeBlob", "_mutable_data", HS_BLOB_MUTABLE_DATA, 8 },
	{ "CodeBlob", "_relocation_size", HS_BLOB_RELOCATION_SIZE, 4 },
	{ "CompiledMethod", "_method", HS_NMETHOD_METHOD, 8 },
	{ "CompiledMethod", "_scopes_data_begin", HS_NMETHOD_SCOPES, 8 },
	{ "CompiledMethod", "_deopt_handler_begin", HS_NMETHOD_DEOPT, 8 },
	{ "CompiledMethod", "_deopt_mh_handler_begin", HS_NMETHOD_HANDLE_DEOPT, 8 },
	{ "nmethod", "_method", HS_NMETHOD_METHOD, 8 },
	{ "nmethod", "_compile_id", HS_NMETHOD_COMPILE_ID, 4 },
	{ "nmethod", "_orig_pc_offset", HS_NMETHOD_ORIGINAL_PC, 4 },
	{ "nmethod", "_immutable_data", HS_NMETHOD_IMMUTABLE_DATA, 8 },
	{ "nmethod", "_scopes_pcs_offset", HS_NMETHOD_PCS_OFFSET, 4 },
	{ "nmethod", "_scopes_data_offset", HS_NMETHOD_SCOPES_OFFSET, 4 },
	{ "nmethod", "_dependencies_offset", HS_NMETHOD_DEPENDENCIES_OFFSET, 4 },
	{ "nmethod", "_metadata_offset", HS_NMETHOD_METADATA_OFFSET, 4 },
	{ "nmethod", "_deoptimize_offset", HS_NMETHOD_DEOPT_OFFSET, 4 },
	{ "nmethod", "_deoptimize_mh_offset", HS_NMETHOD_HANDLE_DEOPT_OFFSET, 4 },
	{ "nmethod", "_deopt_handler_offset", HS_NMETHOD_DEOPT_OFFSET, 4 },
	{ "nmethod", "_deopt_mh_handler_offset", HS_NMETHOD_HANDLE_DEOPT_OFFSET, 4 },

	{ "Method", "_constMethod", HS_METHOD_CONST, 8 },
	{ "ConstMethod", "_constants", HS_CONST_POOL, 8 },
	{ "ConstMethod", "_constMethod_size", HS_CONST_WORDS, 4 },
	{ "ConstMethod", "_flags", HS_CONST_FLAGS, 2 },
	{ "ConstMethod", "_flags._flags", HS_CONST_FLAGS, 4 },
	{ "ConstMethod", "_code_size", HS_CONST_CODE_SIZE, 2 },
	{ "ConstMethod", "_name_index", HS_CONST_NAME_INDEX, 2 },
	{ "ConstantPool", "_pool_holder", HS_POOL_HOLDER, 8 },
	{ "ConstantPool", "_source_file_name_index", HS_POOL_FILE_INDEX, 2 },
	{ "Klass", "_name", HS_KLASS_NAME, 8 },
	{ "Klass", "_super", HS_KLASS_SUPER, 8 },
	{ "InstanceKlass", "_constants", HS_KLASS_POOL, 8 },
	{ "InstanceKlass", "_source_file_name_index", HS_KLASS_FILE_INDEX, 2 },
	{ "InstanceKlass", "_fields", HS_KLASS_FIELDS, 8 },
	{ "InstanceKlass", "_java_fields_count", HS_KLASS_FIELD_COUNT, 2 },
	{ "InstanceKlass", "_fieldinfo_stream", HS_KLASS_FIELD_STREAM, 8 },
	{ "Symbol", "_length", HS_SYMBOL_LENGTH, 2 },
	{ "Symbol", "_body", HS_SYMBOL_BODY, 1 },

	{ "Threads", "_thread_list", HS_FIRST_THREAD, 8 },
	{ "ThreadsSMRSupport", "_java_thread_list", HS_THREADS, 8 },
	{ "ThreadsList", "_length", HS_THREADS_LENGTH, 4 },
	{ "ThreadsList", "_threads", HS_THREADS_ITEMS, 8 },
	{ "JavaThread", "_next", HS_THREAD_NEXT, 8 },
	{ "JavaThread", "_threadObj", HS_THREAD_OBJECT, 8 },
	{ "JavaThread", "_vthread", HS_THREAD_VIRTUAL, 8 },
	{ "JavaThread", "_anchor", HS_THREAD_ANCHOR, 8 },
	{ "JavaThread", "_osthread", HS_THREAD_OS, 8 },
	{ "JavaThread", "_stack_base", HS_THREAD_STACK_BASE, 8 },
	{ "JavaThread", "_stack_size", HS_THREAD_STACK_SIZE, 8 },
	{ "JavaThread", "_current_pending_monitor", HS_THREAD_PENDING_MONITOR, 8 },
	{ "JavaThread", "_current_waiting_monitor", HS_THREAD_WAITING_MONITOR, 8 },
	{ "JavaThread", "_monitor_owner_id", HS_THREAD_OWNER_ID, 8 },
	{ "JavaThread", "_lock_id", HS_THREAD_OWNER_ID, 8 },
	{ "JavaThread", "_lock_stack", HS_THREAD_LOCK_STACK, 8 },
	{ "Thread", "_osthread", HS_THREAD_OS, 8 },
	{ "Thread", "_current_pending_monitor", HS_THREAD_PENDING_MONITOR, 8 },
	{ "Thread", "_current_waiting_monitor", HS_THREAD_WAITING_MONITOR, 8 },
	{ "OSThread", "_thread_id", HS_OS_THREAD_ID, 4 },
	{ "JavaCallWrapper", "_anchor", HS_WRAPPER_ANCHOR, 8 },
	{ "LockStack", "_top", HS_LOCK_STACK_TOP, 4 },
	{ "LockStack", "_base[0]", HS_LOCK_STACK_BASE, 8 },
	{ "ObjectMonitor", "_object", HS_MONITOR_OBJECT, 8 },
	{ "ObjectMonitor", "_owner", HS_MONITOR_OWNER, 8 },
	{ "ObjectMonitor", "_stack_locker", HS_MONITOR_STACK_LOCKER, 8 },
};

/* Optional fields, of which each version has the first or else the second. */
static const enum hotspot_field alternatives[][2] = {
	{ HS_CODE_HEAP, HS_CODE_HEAPS },
	{ HS_BLOB_CODE, HS_BLOB_CODE_OFFSET },
	{ HS_NMETHOD_SCOPES, HS_NMETHOD_SCOPES_OFFSET },
	{ HS_NMETHOD_IMMUTABLE_DATA, HS_NMETHOD_DEPENDENCIES_OFFSET },
	{ HS_NMETHOD_METADATA_OFFSET, HS_BLOB_MUTABLE_DATA },
	{ HS_NMETHOD_DEOPT, HS_NMETHOD_DEOPT_OFFSET },
	{ HS_KLASS_FIELDS, HS_KLASS_FIELD_STREAM },
	{ HS_FIRST_THREAD, HS_THREADS },
};

static const struct {
	const char *name;
	enum hotspot_type type;
} type_names[] = {
	{ "HeapBlock", HS_TYPE_BLOCK },	  { "ConstMethod", HS_TYPE_CONST_METHOD },
	{ "ConstantPool", HS_TYPE_POOL }, { "Flag", HS_TYPE_FLAG },
	{ "JVMFlag", HS_TYPE_FLAG },
};

static const char *const flag_names[HS_FLAG_KINDS] = {
	[HS_COMPRESSED_OOPS] = "UseCompressedOops",
	[HS_COMPRESSED_KLASSES] = "UseCompressedClassPointers",
	[HS_COMPACT_HEADERS] = "UseCompactObjectHeaders",
	[HS_SHENANDOAH] = "UseShenandoahGC",
	[HS_ZGC] = "UseZGC",
	[HS_Z_GENERATIONAL] = "ZGenerational",
	[HS_MONITOR_TABLE] = "UseObjectMonitorTable",
	[HS_DEBUG_NON_SAFEPOINTS] = "DebugNonSafepoints",
};

/* Reads the string that the word at an address points to.  A null pointer gives "". */
static bool read_name(const struct hotspot_reader *reader, uint64_t address, char name[MAX_NAME_BYTES])
{
	uint64_t text;

	name[0] = '\0';
	return hotspot_read(reader, address, &text, sizeof(text)) &&
	       (!text || hotspot_read_text(reader, text, name, MAX_NAME_BYTES));
}

static struct hotspot_member read_member(const struct hotspot_reader *reader,
					 const struct hotspot_table *table, uint64_t entry, uint8_t size)
{
	char type[MAX_NAME_BYTES];
	bool is_static = hotspot_read_number(reader, entry + table->is_static, 4);

	if (!read_name(reader, entry + table->type_string, type))
		return (struct hotspot_member){ 0 };
	return (struct hotspot_member){
		.offset = hotspot_read_word(reader,
					    entry + (is_static ? table->static_address : table->offset)),
		.size = strcmp(type, "u2") == 0 || strstr(type, "int16_t") ? 2 : size,
		.is_static = is_static,
		.is_handle = strcmp(type, "OopHandle") == 0,
	};
}

static bool read_structs(struct hotspot_vm *vm, const struct hotspot_reader *reader,
			 const struct hotspot_table *table)
{
	char type[MAX_NAME_BYTES], name[MAX_NAME_BYTES];

	for (uint64_t i = 0, entry = table->address; i < MAX_ENTRIES; i++, entry += table->stride) {
		if (!read_name(reader, entry + table->type_name, type) ||
		    !read_name(reader, entry + table->field_name, name))
			return false;
		if (!*type)
			return i > 0;
		for (const struct field_name *row = field_names; row < field_names + COUNT_OF(field_names);
		     row++)
			if (strcmp(row->name, name) == 0 && strcmp(row->type, type) == 0)
				vm->members[row->field] = read_member(reader, table, entry, row->size);
	}
	return true;
}

static bool read_types(struct hotspot_vm *vm, const struct hotspot_reader *reader,
		       const struct hotspot_table *table)
{
	char name[MAX_NAME_BYTES];

	for (uint64_t i = 0, entry = table->address; i < MAX_ENTRIES; i++, entry += table->stride) {
		if (!read_name(reader, entry + table->type_name, name))
			return false;
		if (!*name)
			return i > 0;
		for (size_t row = 0; row < COUNT_OF(type_names); row++)
			if (strcmp(type_names[row].name, name) == 0)
				vm->sizes[type_names[row].type] =
					(uint32_t)hotspot_read_word(reader, entry + table->size);
	}
	return true;
}

enum hotspot_outcome hotspot_vm_read_layout(struct hotspot_vm *vm, const struct hotspot_reader *reader,
					    const struct hotspot_table *structs,
					    const struct hotspot_table *types)
{
	if (!structs->stride || !types->stride || !read_types(vm, reader, types) ||
	    !read_structs(vm, reader, structs))
		return HOTSPOT_NOT_YET;
	for (enum hotspot_field field = 0; field < HS_FIRST_OPTIONAL; field++)
		if (!hotspot_vm_has(vm, field))
			return HOTSPOT_UNKNOWN;
	for (size_t i = 0; i < COUNT_OF(alternatives); i++)
		if (!hotspot_vm_has(vm, alternatives[i][0]) && !hotspot_vm_has(vm, alternatives[i][1]))
			return HOTSPOT_UNKNOWN;
	for (enum hotspot_type type = 0; type < HS_TYPES; type++)
		if (!vm->sizes[type] || vm->sizes[type] > MAX_TYPE_BYTES)
			return HOTSPOT_UNKNOWN;
	return HOTSPOT_READ;
}

static bool read_flags(struct hotspot_vm *vm, const struct hotspot_reader *reader)
{
	uint64_t flag = hotspot_get_static(reader, HS_FLAGS);
	uint64_t count = hotspot_get_static(reader, HS_FLAG_COUNT);
	char name[MAX_NAME_BYTES];

	/* The option went away with the mode that it turned off. */
	vm->flags[HS_Z_GENERATIONAL] = vm->version >= 24;
	for (uint64_t i = 0; i < MIN(count, MAX_ENTRIES); i++, flag += vm->sizes[HS_TYPE_FLAG]) {
		if (!read_name(reader, flag + vm->members[HS_FLAG_NAME].offset, name))
			return false;
		for (enum hotspot_flag kind = 0; kind < HS_FLAG_KINDS; kind++)
			if (strcmp(flag_names[kind], name) == 0)
				vm->flags[kind] = hotspot_read_number(
					reader, hotspot_get(reader, flag, HS_FLAG_ADDRESS), 1);
	}
	vm->flags[HS_Z_GENERATIONAL] &= vm->flags[HS_ZGC];
	return count > 0;
}

static struct hotspot_code_heap read_code_heap(const struct hotspot_reader *reader, uint64_t heap)
{
	uint64_t memory = heap + reader->vm->members[HS_HEAP_MEMORY].offset;
	uint64_t map = heap + reader->vm->members[HS_HEAP_SEGMENT_MAP].offset;

	return (struct hotspot_code_heap){
		.start = hotspot_get(reader, memory, HS_SPACE_START),
		.end = hotspot_get(reader, memory, HS_SPACE_END),
		.segment_map = hotspot_get(reader, map, HS_SPACE_START),
		.segment_shift = hotspot_get(reader, heap, HS_HEAP_SEGMENT_SHIFT) % MAX_SHIFT,
	};
}

static void read_code_heaps(struct hotspot_vm *vm, const struct hotspot_reader *reader)
{
	uint64_t list = hotspot_get_static(reader, HS_CODE_HEAPS);
	uint64_t count = hotspot_get(reader, list, HS_LIST_LENGTH);
	uint64_t items = hotspot_get(reader, list, HS_LIST_ITEMS);

	if (hotspot_vm_has(vm, HS_CODE_HEAP))
		vm->heaps[0] = read_code_heap(reader, hotspot_get_static(reader, HS_CODE_HEAP));
	for (uint64_t i = 0; i < MIN(count, HOTSPOT_MAX_CODE_HEAPS); i++)
		vm->heaps[i] =
			read_code_heap(reader, hotspot_read_word(reader, items + i * sizeof(uint64_t)));
}

enum hotspot_outcome hotspot_vm_read_state(struct hotspot_vm *vm, const struct hotspot_reader *reader)
{
	/* Of all that is read here, the JVM sets up its interpreter last. */
	if (!hotspot_get_static(reader, HS_INTERPRETER))
		return HOTSPOT_NOT_YET;

	/* Up to JDK 8, HotSpot had version numbers of its own.  Older ones lack required fields. */
	vm->version = hotspot_vm_has(vm, HS_SECURITY_VERSION) ?
			      (unsigned)hotspot_get_static(reader, HS_MAJOR_VERSION) :
			      HOTSPOT_OLDEST_VERSION;
	vm->call_stub_return = hotspot_get_static(reader, HS_CALL_STUB_RETURN);
	vm->collections = hotspot_get_static(reader, HS_JAVA_HEAP) + vm->members[HS_COLLECTIONS].offset;
	vm->oop_base = hotspot_get_static(reader, HS_OOP_BASE);
	vm->oop_shift = hotspot_get_static(reader, HS_OOP_SHIFT) % MAX_SHIFT;
	vm->klass_base = hotspot_get_static(reader, HS_KLASS_BASE);
	vm->klass_shift = hotspot_get_static(reader, HS_KLASS_SHIFT) % MAX_SHIFT;
	read_code_heaps(vm, reader);
	if (!read_flags(vm, reader) || !vm->version || !hotspot_vm_code_heap(vm, vm->call_stub_return))
		return HOTSPOT_NOT_YET;
	if (vm->version < HOTSPOT_OLDEST_VERSION || vm->version > HOTSPOT_NEWEST_VERSION)
		return HOTSPOT_UNKNOWN;

	/* The tables give no type for this member. */
	vm->members[HS_MONITOR_OBJECT].is_handle = vm->version >= 16;
	return HOTSPOT_READ;
}
