/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_process.h"

#include "base/alloc.h"
#include "runtimes/hotspot/hotspot_state.h"
#include "symbols/exports.h"

/* How often the tables may be unreadable: for an instant, the library is loaded but not initialized. */
enum { MAX_FAILURES = 256 };

struct hotspot_jvm *hotspot_jvm_create(void)
{
	struct hotspot_jvm *jvm = xcalloc(1, sizeof(*jvm));

	hotspot_locks_init(&jvm->locks);
	hotspot_code_init(&jvm->code);
	return jvm;
}

void hotspot_jvm_destroy(struct hotspot_jvm *jvm)
{
	for (struct hotspot_jvm *previous; jvm; jvm = previous) {
		previous = jvm->previous;
		hotspot_locks_deinit(&jvm->locks);
		hotspot_code_deinit(&jvm->code);
		hotspot_threads_deinit(&jvm->threads);
		array_deinit(&jvm->walk.steps);
		array_deinit(&jvm->walk.named);
		free(jvm);
	}
}

void *hotspot_process_create(struct unwind_process *unwind)
{
	struct hotspot_process *process = xcalloc(1, sizeof(*process));

	process->unwind = unwind;
	return process;
}

void hotspot_process_destroy(void *self)
{
	struct hotspot_process *process = self;

	hotspot_jvm_destroy(process->latest);
	free(process);
}

static void give_up(struct hotspot_process *process)
{
	process->stage = HOTSPOT_ABSENT;
	unwinder_note(process->unwind->unwinder,
		      "Java methods have no names, because the JVM is not one that wprof can read: "
		      "HotSpot %d to %d for x86-64.",
		      HOTSPOT_OLDEST_VERSION, HOTSPOT_NEWEST_VERSION);
}

static void find_library(struct hotspot_process *process)
{
	struct code_location library =
		exports_locate(process->unwind->space, "libjvm.so*", "gHotSpotVMStructs");

	if (library.image == process->library.image && library.bias == process->library.bias)
		return;
	process->library = library;
	process->jvm = NULL;
	process->stage = HOTSPOT_ABSENT;
	process->failures = 0;
	address_space_reserve_generated(process->unwind->space, (struct image_range){ 0 });
	if (!library.image)
		return;
	if (library.image->arch->elf_machine != HOTSPOT_AMD64_MACHINE) {
		give_up(process);
		return;
	}

	struct hotspot_jvm *jvm = hotspot_jvm_create();

	/* The sampler thread uses only the locks of an old one. */
	if (process->latest) {
		hotspot_code_deinit(&process->latest->code);
		hotspot_code_init(&process->latest->code);
	}
	jvm->previous = process->latest;
	process->latest = jvm;
	process->stage = HOTSPOT_LOADED;
}

static uint64_t read_export(const struct hotspot_process *process, const struct hotspot_reader *reader,
			    const char *name)
{
	struct symbol symbol = exports_find(process->library.image, name);

	return symbol.name ? hotspot_read_word(reader, symbol.address + process->library.bias) : 0;
}

static enum hotspot_outcome read_layout(struct hotspot_process *process, const struct hotspot_reader *reader)
{
	struct hotspot_table structs = {
		.address = read_export(process, reader, "gHotSpotVMStructs"),
		.stride = read_export(process, reader, "gHotSpotVMStructEntryArrayStride"),
		.type_name = read_export(process, reader, "gHotSpotVMStructEntryTypeNameOffset"),
		.field_name = read_export(process, reader, "gHotSpotVMStructEntryFieldNameOffset"),
		.type_string = read_export(process, reader, "gHotSpotVMStructEntryTypeStringOffset"),
		.is_static = read_export(process, reader, "gHotSpotVMStructEntryIsStaticOffset"),
		.offset = read_export(process, reader, "gHotSpotVMStructEntryOffsetOffset"),
		.static_address = read_export(process, reader, "gHotSpotVMStructEntryAddressOffset"),
	};
	struct hotspot_table types = {
		.address = read_export(process, reader, "gHotSpotVMTypes"),
		.stride = read_export(process, reader, "gHotSpotVMTypeEntryArrayStride"),
		.type_name = read_export(process, reader, "gHotSpotVMTypeEntryTypeNameOffset"),
		.size = read_export(process, reader, "gHotSpotVMTypeEntrySizeOffset"),
	};

	/* The library fills in some entries as it is initialized, before the JVM's threads start. */
	enum hotspot_outcome outcome = hotspot_vm_read_layout(&process->latest->vm, reader, &structs, &types);

	return outcome == HOTSPOT_NOT_YET && ++process->failures == MAX_FAILURES ? HOTSPOT_UNKNOWN : outcome;
}

/* The code heaps lie side by side. */
static void publish(struct hotspot_process *process)
{
	const struct hotspot_code_heap *heaps = process->latest->vm.heaps;
	struct image_range code = { heaps[0].start, heaps[0].end };

	for (size_t i = 1; i < HOTSPOT_MAX_CODE_HEAPS && heaps[i].end; i++)
		code = (struct image_range){ MIN(code.start, heaps[i].start), MAX(code.end, heaps[i].end) };
	address_space_reserve_generated(process->unwind->space, code);
	process->stage = HOTSPOT_RUNNING;
	process->library.image->script_runtime = true;
	process->jvm = process->latest;
}

void hotspot_process_begin_walk(struct walk *walk)
{
	struct hotspot_process *process = walk->runtime_process;
	uint64_t version = address_space_version(process->unwind->space);

	if (version != process->space_version)
		find_library(process);
	process->space_version = version;
	if (process->stage == HOTSPOT_ABSENT)
		return;

	struct hotspot_jvm *jvm = process->latest;
	struct hotspot_reader reader = hotspot_reader_for_collector(&jvm->vm, &walk->unwinder->reader);
	enum hotspot_outcome outcome = HOTSPOT_READ;

	if (process->stage == HOTSPOT_LOADED && (outcome = read_layout(process, &reader)) == HOTSPOT_READ)
		process->stage = HOTSPOT_STARTING;
	if (process->stage == HOTSPOT_STARTING &&
	    (outcome = hotspot_vm_read_state(&jvm->vm, &reader)) == HOTSPOT_READ)
		publish(process);
	if (outcome == HOTSPOT_UNKNOWN)
		give_up(process);
	hotspot_code_begin_walk(&jvm->code, &reader, hotspot_state_of(walk->snapshot).gc_range);
	jvm->heap.reader = reader;
	jvm->walk.begun = false;
	jvm->walk.thread = 0;
	jvm->walk.steps.count = 0;
}
