/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The layout of one JVM's data.  HotSpot exports tables of its own structs for debuggers, so almost no offset
 * is built into wprof.  A struct hotspot_vm does not change once the JVM has started.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hotspot_reader;

enum { HOTSPOT_OLDEST_VERSION = 8, HOTSPOT_NEWEST_VERSION = 25, HOTSPOT_MAX_CODE_HEAPS = 4 };

/* Members and static variables.  hotspot_vm.c has HotSpot's names for each, which vary by version. */
enum hotspot_field {
	HS_MAJOR_VERSION,
	HS_CALL_STUB_RETURN,
	HS_INTERPRETER,
	HS_FLAGS,
	HS_FLAG_COUNT,
	HS_FLAG_NAME,
	HS_FLAG_ADDRESS,
	HS_OOP_BASE,
	HS_OOP_SHIFT,
	HS_KLASS_BASE,
	HS_KLASS_SHIFT,
	HS_MIRROR_KLASS_OFFSET,
	HS_JAVA_HEAP,
	HS_COLLECTIONS,
	HS_IN_PAUSE,
	HS_HEAP_MEMORY,
	HS_HEAP_SEGMENT_MAP,
	HS_HEAP_SEGMENT_SHIFT,
	HS_SPACE_START,
	HS_SPACE_END,
	HS_BLOCK_USED,
	HS_BLOB_NAME,
	HS_BLOB_SIZE,
	HS_BLOB_FRAME_WORDS,
	HS_NMETHOD_METHOD,
	HS_NMETHOD_COMPILE_ID,
	HS_NMETHOD_ORIGINAL_PC,
	HS_NMETHOD_PCS_OFFSET,
	HS_METHOD_CONST,
	HS_CONST_POOL,
	HS_CONST_WORDS,
	HS_CONST_FLAGS,
	HS_CONST_CODE_SIZE,
	HS_CONST_NAME_INDEX,
	HS_POOL_HOLDER,
	HS_KLASS_NAME,
	HS_KLASS_SUPER,
	HS_KLASS_POOL,
	HS_SYMBOL_LENGTH,
	HS_SYMBOL_BODY,
	HS_THREAD_OBJECT,
	HS_THREAD_ANCHOR,
	HS_THREAD_OS,
	HS_THREAD_STACK_BASE,
	HS_THREAD_STACK_SIZE,
	HS_THREAD_PENDING_MONITOR,
	HS_THREAD_WAITING_MONITOR,
	HS_OS_THREAD_ID,
	HS_WRAPPER_ANCHOR,
	HS_MONITOR_OBJECT,
	HS_MONITOR_OWNER,

	/* Only some versions have the rest. */
	HS_FIRST_OPTIONAL,
	HS_SECURITY_VERSION = HS_FIRST_OPTIONAL,
	HS_CODE_HEAP,
	HS_CODE_HEAPS,
	HS_LIST_LENGTH,
	HS_LIST_ITEMS,
	HS_BLOB_CODE,
	HS_BLOB_CODE_OFFSET,
	HS_BLOB_DATA_OFFSET,
	HS_BLOB_MUTABLE_DATA,
	HS_BLOB_RELOCATION_SIZE,
	HS_NMETHOD_IMMUTABLE_DATA,
	HS_NMETHOD_SCOPES,
	HS_NMETHOD_SCOPES_OFFSET,
	HS_NMETHOD_DEPENDENCIES_OFFSET,
	HS_NMETHOD_METADATA_OFFSET,
	HS_NMETHOD_DEOPT,
	HS_NMETHOD_DEOPT_OFFSET,
	HS_NMETHOD_HANDLE_DEOPT,
	HS_NMETHOD_HANDLE_DEOPT_OFFSET,
	HS_POOL_FILE_INDEX,
	HS_KLASS_FILE_INDEX,
	HS_KLASS_FIELDS,
	HS_KLASS_FIELD_COUNT,
	HS_KLASS_FIELD_STREAM,
	HS_FIRST_THREAD,
	HS_THREAD_NEXT,
	HS_THREADS,
	HS_THREADS_LENGTH,
	HS_THREADS_ITEMS,
	HS_THREAD_VIRTUAL,
	HS_THREAD_OWNER_ID,
	HS_THREAD_LOCK_STACK,
	HS_LOCK_STACK_TOP,
	HS_LOCK_STACK_BASE,
	HS_MONITOR_STACK_LOCKER,
	HS_FIELDS
};

enum hotspot_type { HS_TYPE_BLOCK, HS_TYPE_CONST_METHOD, HS_TYPE_POOL, HS_TYPE_FLAG, HS_TYPES };

/* The JVM's -XX options. */
enum hotspot_flag {
	HS_COMPRESSED_OOPS,
	HS_COMPRESSED_KLASSES,
	HS_COMPACT_HEADERS,
	HS_SHENANDOAH,
	HS_ZGC,
	HS_Z_GENERATIONAL,
	HS_MONITOR_TABLE,
	HS_DEBUG_NON_SAFEPOINTS,
	HS_FLAG_KINDS
};

struct hotspot_member {
	uint64_t offset; /* or the address of a static variable */
	uint8_t size;	 /* 0 if this version lacks it */
	bool is_static;
	bool is_handle; /* it points to a reference to an object, and not to the object */
};

struct hotspot_code_heap {
	uint64_t start, end; /* of the reserved addresses */
	uint64_t segment_map;
	unsigned segment_shift;
};

struct hotspot_vm {
	/* Set by hotspot_vm_read_layout: */
	struct hotspot_member members[HS_FIELDS];
	uint32_t sizes[HS_TYPES];

	/* Set by hotspot_vm_read_state: */
	unsigned version; /* the JDK's */
	bool flags[HS_FLAG_KINDS];
	uint64_t call_stub_return; /* where the first Java frame above C code returns to */
	uint64_t collections; /* the address of a 32-bit count of the garbage collections that have begun */
	uint64_t oop_base, klass_base;
	unsigned oop_shift, klass_shift;
	struct hotspot_code_heap heaps[HOTSPOT_MAX_CODE_HEAPS];
};

/* Where one of the exported tables lies, and where an entry has each of its parts. */
struct hotspot_table {
	uint64_t address, stride;
	uint64_t type_name;
	uint64_t field_name, type_string, is_static, offset, static_address; /* in the table of structs */
	uint64_t size;							     /* in the table of types */
};

enum hotspot_outcome {
	HOTSPOT_READ,
	HOTSPOT_NOT_YET, /* the JVM is starting, or its memory cannot be read now */
	HOTSPOT_UNKNOWN, /* wprof cannot read this version */
};

/* `vm` is the reader's.  The first of these takes some milliseconds. */
enum hotspot_outcome hotspot_vm_read_layout(struct hotspot_vm *vm, const struct hotspot_reader *reader,
					    const struct hotspot_table *structs,
					    const struct hotspot_table *types);
enum hotspot_outcome hotspot_vm_read_state(struct hotspot_vm *vm, const struct hotspot_reader *reader);

static inline bool hotspot_vm_has(const struct hotspot_vm *vm, enum hotspot_field field)
{
	return vm->members[field].size;
}

/* The code heap that holds an address, or NULL. */
static inline const struct hotspot_code_heap *hotspot_vm_code_heap(const struct hotspot_vm *vm,
								   uint64_t address)
{
	for (unsigned i = 0; i < HOTSPOT_MAX_CODE_HEAPS; i++)
		if (address >= vm->heaps[i].start && address < vm->heaps[i].end)
			return &vm->heaps[i];
	return NULL;
}
