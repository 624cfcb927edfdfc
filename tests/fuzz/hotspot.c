/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The readers of a JVM's memory.  The input is all of that memory, over and over, so that every pointer leads
 * somewhere.  Each field has a word of its own, so one block can stand for several structs.  A last byte
 * of 1 to 3 asks for whole samples too, of one origin or another; 4 to 6 puts them in an entry frame.
 */
#include <assert.h>
#include <string.h>

#include "fake_target.h"
#include "runtimes/hotspot/hotspot_ops.h"
#include "runtimes/hotspot/hotspot_thread.h"

enum { WORD = 8, BASE = FAKE_BASE, CODE_BYTES = 1 << 20, MAX_FRAMES = 16, MAX_READS = 20000 };
enum { ORIGINS = 3, SAMPLES = 3 };

/* How the input starts. */
struct header {
	uint8_t version, flags;
	uint64_t lacking; /* a bit for each optional field */
	uint16_t sp, fp;  /* in the input */
	uint32_t pc;
} __attribute__((packed));

struct memory {
	const uint8_t *bytes;
	size_t size;
	unsigned reads_left; /* which keeps a run short */
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_memory(const struct hotspot_reader *reader, uint64_t address, void *buffer, size_t size)
{
	struct memory *memory = reader->context;

	if (!memory->reads_left || address < BASE || address >> 48)
		return false;
	memory->reads_left--;
	for (size_t done = 0, part; done < size; done += part) {
		size_t offset = (address - BASE + done) % memory->size;

		part = MIN(size - done, memory->size - offset);
		memcpy((char *)buffer + done, memory->bytes + offset, part);
	}
	return true;
}

static void read_scattered(const struct hotspot_reader *reader, struct scatter_read *reads, size_t count)
{
	for (size_t i = 0; i < count; i++)
		reads[i].done = read_memory(reader, reads[i].address, reads[i].buffer, reads[i].size);
}

static bool is_c_call(UNUSED const void *context, UNUSED uint64_t pc, UNUSED bool anywhere)
{
	return false;
}

static void make_vm(struct hotspot_vm *vm, const struct header *header)
{
	*vm = (struct hotspot_vm){
		.sizes = { WORD, WORD, WORD, WORD },
		.version = HOTSPOT_OLDEST_VERSION +
			   header->version % (HOTSPOT_NEWEST_VERSION - HOTSPOT_OLDEST_VERSION + 1),
		.call_stub_return = BASE + CODE_BYTES - 1,
		.collections = BASE,
		.heaps = { { BASE, BASE + CODE_BYTES, BASE + sizeof(*header), 10 } },
	};
	for (unsigned i = 0; i < HS_FLAG_KINDS; i++)
		vm->flags[i] = header->flags >> i & 1;
	for (unsigned i = 0; i < HS_FIELDS; i++) {
		bool is_static = i <= HS_FLAG_COUNT || i == HS_FIRST_THREAD || i == HS_THREADS ||
				 i == HS_CODE_HEAP || i == HS_CODE_HEAPS;

		if (i < HS_FIRST_OPTIONAL || !(header->lacking >> (i - HS_FIRST_OPTIONAL) & 1))
			vm->members[i] = (struct hotspot_member){
				(is_static ? BASE : 0) + WORD * i,
				i == HS_SYMBOL_LENGTH || i == HS_CONST_CODE_SIZE ? 2 : 4, is_static
			};
	}
}

static void read_tables(const struct hotspot_reader *model)
{
	static const struct hotspot_table table = { BASE, 48, 0, 8, 16, 24, 32, 40, 32 };
	struct hotspot_vm vm = { 0 };
	struct hotspot_reader reader = *model;

	reader.vm = &vm;
	hotspot_vm_read_layout(&vm, &reader, &table, &table);
	vm = *model->vm;
	hotspot_vm_read_state(&vm, &reader);
}

static void walk_stack(struct hotspot_code *code, const struct hotspot_reader *reader,
		       const struct header *header)
{
	const struct memory *memory = reader->context;
	AUTO_FREE unsigned char *bytes = xmemdup(memory->bytes, memory->size);
	struct snapshot snapshot = { .arch = arch_native(),
				     .bytes = bytes,
				     .byte_count = memory->size,
				     .regions = { { BASE, (uint32_t)memory->size } },
				     .region_count = 1 };
	struct hotspot_frames frames = { code, &snapshot, &snapshot.registers, is_c_call };
	struct hotspot_frame frame = { header->pc, BASE + header->sp, BASE + header->fp, true }, caller;
	struct hotspot_stamp other = { 0 };

	for (unsigned i = 0; i < snapshot.arch->register_count; i++)
		registers_set(&snapshot.registers, i, frame.sp + WORD * (i % 3));
	registers_set(&snapshot.registers, snapshot.arch->pc, frame.pc);
	hotspot_code_begin_walk(code, reader, (struct hotspot_gc_range){ 0 });
	hotspot_frames_prefetch(&frames, &other);
	caller = frame;
	hotspot_frames_is_sound(&frames, &caller);
	if (!hotspot_frames_enter(&frames, &frame))
		return;
	for (int i = 0; i < MAX_FRAMES && !hotspot_frames_is_entry(&frames, &frame); i++, frame = caller) {
		assert(frame.site.first_scope + frame.site.scope_count <= code->scopes.count);
		assert(!frame.is_interpreted ||
		       *strings_text(&code->methods.names, frame.interpreted.function));
		if (!hotspot_frames_find_caller(&frames, &frame, &caller))
			break;
		assert(caller.site.blob && (caller.sp > frame.sp || frame.pc_is_exact));
	}
}

static void read_thread(struct hotspot_locks *locks, const struct hotspot_reader *reader)
{
	struct hotspot_heap *heap = &locks->heap;
	struct runtime_wait wait = { 0 };
	char name[40];

	heap->reader = *reader;
	if (hotspot_locks_explain(locks, BASE, false, &wait) && hotspot_locks_can_be_owned(&wait))
		hotspot_locks_owner(locks, &wait);
	hotspot_locks_was_moving(locks, BASE, &wait);
	assert(memchr(wait.name, '\0', sizeof(wait.name)));
	if (hotspot_heap_string(heap, hotspot_heap_root(heap, BASE, HS_THREAD_OBJECT), name, sizeof(name)))
		assert(strlen(name) < sizeof(name));
}

static void list_threads(const struct hotspot_reader *reader)
{
	struct hotspot_threads threads = { 0 };

	hotspot_threads_refresh(&threads, reader);
	array_each(thread, &threads.list)
		assert(thread->tid > 0);
	hotspot_threads_find(&threads, hotspot_threads_read_tid(reader, BASE));
	hotspot_threads_deinit(&threads);
}

static void sample_thread(struct unwind_thread *thread, const struct header *header,
			  enum snapshot_origin origin)
{
	static unsigned char bytes[SNAPSHOT_MAX_BYTES];
	struct unwind_process *process = thread->process;
	const struct arch *arch = arch_native();
	struct snapshot snapshot = {
		FAKE_PID, FAKE_PID, origin, arch, .maps = address_space_maps(process->space), .bytes = bytes
	};
	struct runtime_wait wait;
	pid_t owner;

	for (unsigned i = 0; i < arch->register_count && origin != SNAPSHOT_BLOCKED; i++)
		registers_set(&snapshot.registers, i, BASE + (i == arch->fp ? header->fp : header->sp));
	registers_set(&snapshot.registers, arch->pc, header->pc);
	registers_set(&snapshot.registers, arch->sp, BASE + header->sp);
	if (origin == SNAPSHOT_BLOCKED)
		syscall_identify(&snapshot.syscall, arch, SYS_futex);
	fake_allow_reads();
	snapshot_copy(&snapshot, BASE, fake.size);
	hotspot_ops.copy_stacks(process->runtimes.items[0].process, thread->runtime_threads[0], &snapshot);
	if (unwind_explain_wait(thread, &snapshot, &wait) && wait.read_owner)
		wait.read_owner(&wait, FAKE_PID, &owner);
	fake_check_stack(process->unwinder, unwind(thread, &snapshot));
	assert(strlen(unwind_thread_name(thread) ?: "") < HOTSPOT_MAX_THREAD_NAME_BYTES);
}

/* The JavaThread is at BASE.  The code beyond the code heap stands for C. */
static void sample_process(const struct hotspot_reader *reader, const struct header *header, unsigned choice)
{
	static const struct runtime_ops *const runtimes[] = { &hotspot_ops, NULL };
	const struct memory *memory = reader->context;
	struct fake_process target;

	fake_process_init(&target, "10000-120000 r-xp 0 00:00 0 \n", runtimes);

	struct hotspot_process *java = target.process->runtimes.items[0].process;
	struct hotspot_thread *java_thread = target.thread->runtime_threads[0];

	fake_begin(memory->bytes, memory->size, (struct fake_change){ 0 });
	address_space_update(target.process->space, target.maps, FAKE_PID);
	java->jvm = java->latest = hotspot_jvm_create();
	java->latest->vm = *reader->vm;
	if (choice >= ORIGINS)
		java->latest->vm.call_stub_return = header->pc;
	java->stage = HOTSPOT_RUNNING;
	java_thread->address = BASE;
	java_thread->inner_tid = hotspot_threads_read_tid(reader, BASE);
	java_thread->first_seen_ns = clock_now_ns();
	for (int i = 0; i < SAMPLES; i++)
		sample_thread(target.thread, header, choice % ORIGINS);
	fake_process_deinit(&target);
	fake_end();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct header header;

	if (size < sizeof(header))
		return 0;
	memcpy(&header, data, sizeof(header));

	struct hotspot_jvm *jvm = hotspot_jvm_create();
	struct memory memory = { data, size, MAX_READS };
	struct hotspot_reader reader = { &jvm->vm, read_memory, read_scattered, &memory };

	make_vm(&jvm->vm, &header);
	/* The second walk finds the first one's caches. */
	walk_stack(&jvm->code, &reader, &header);
	walk_stack(&jvm->code, &reader, &header);
	memory.reads_left = MAX_READS / 10;
	read_thread(&jvm->locks, &reader);
	memory.reads_left = MAX_READS / 100;
	read_tables(&reader);
	memory.reads_left = MAX_READS / 20;
	list_threads(&reader);
	memory.reads_left = MAX_READS;
	if (data[size - 1] && data[size - 1] <= 2 * ORIGINS &&
	    arch_native()->elf_machine == HOTSPOT_AMD64_MACHINE)
		sample_process(&reader, &header, data[size - 1] - 1U);
	hotspot_jvm_destroy(jvm);
	return 0;
}
