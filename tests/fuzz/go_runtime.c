/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The readers of a Go process's memory, and the walks through what they copy.  The input is all of that
 * memory: a struct header, the code of one function for each role, and then data.  Each field of a g or an m
 * has a word of its own.  go_table.c covers what comes from the program's file.
 */
#include <assert.h>

#include "fake_target.h"
#include "runtimes/go/go_cpu.h"
#include "runtimes/go/go_ops.h"
#include "runtimes/go/go_process.h"
#include "unwind/unwind.h"

enum { FUNCTION_BYTES = 16, PROLOGUE_BYTES = 4, ORIGINS = 3, SAMPLES = 3 };

static const char *const names[] = {
	"main.main",
	"runtime.gopark",
	"runtime.goexit",
	"runtime.mstart",
	"runtime.asyncPreempt",
	"runtime.schedule",
	"runtime.asmcgocall",
	"crosscall2",
	"runtime.cgocallback",
	"runtime.systemstack",
	"runtime.morestack",
	"runtime.mcall",
	"runtime.clone",
	"gogo",
	"runtime.systemstack_switch",
	"runtime.nanotime1",
	"syscall.rawVforkSyscall",
	"main.last",
};

enum { FUNCTIONS = COUNT_OF(names) };

struct header {
	uint64_t all_m, all_g[3];
	uint64_t pc, sp, others; /* the thread's registers */
	struct fake_change change;
	uint8_t origin, is_plugin;
	uint16_t last_function_bytes;
	struct {
		uint8_t flags;
		int8_t frame_words; /* after the prologue */
	} functions[FUNCTIONS];
};

enum { TEXT = FAKE_BASE + sizeof(struct header), DATA = TEXT + FUNCTIONS * FUNCTION_BYTES };

/* The parts of a function table, in the format of Go 1.18. */
struct table_parts {
	char names[512];
	unsigned char values[1 + FUNCTIONS * 16];
	struct {
		struct {
			uint32_t entry, record;
		} index[FUNCTIONS + 1];
		struct function_record {
			uint32_t entry, name, unused[2], frame_sizes, more_unused[4];
			uint8_t id, flags, padding[2];
		} records[FUNCTIONS];
	} functions;
};

struct scan_check {
	struct unwinder *unwinder;
	uint64_t parked;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static unsigned char *put_varint(unsigned char *at, uint32_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (unsigned char)(value | 0x80);
	*at = (unsigned char)value;
	return at + 1;
}

static unsigned char *put_change(unsigned char *at, int change, uint32_t code_bytes)
{
	at = put_varint(at, (uint32_t)(change < 0 ? -2 * change - 1 : 2 * change));
	return put_varint(at, code_bytes / go_cpu.quantum);
}

static void fill_table(struct go_module *module, struct table_parts *parts, const struct header *header)
{
	unsigned char *value = parts->values + 1;
	char *name = parts->names;
	uint32_t entry = 0;

	for (size_t i = 0; i < FUNCTIONS; i++) {
		uint32_t bytes = FUNCTION_BYTES + (i + 1 == FUNCTIONS ? header->last_function_bytes : 0U);
		int frame_size = header->functions[i].frame_words * GO_WORD;
		struct function_record *record = &parts->functions.records[i];

		parts->functions.index[i].entry = entry;
		parts->functions.index[i].record = (uint32_t)((char *)record - (char *)&parts->functions);
		*record = (struct function_record){ entry, (uint32_t)(name - parts->names),
						    .frame_sizes = (uint32_t)(value - parts->values),
						    .flags = header->functions[i].flags };
		name = stpcpy(name, names[i]) + 1;
		value = put_change(value, 1, frame_size ? PROLOGUE_BYTES : bytes);
		value = put_change(value, frame_size, bytes - PROLOGUE_BYTES) + 1;
		entry += bytes;
	}
	parts->functions.index[FUNCTIONS].entry = entry;
	module->function_count = FUNCTIONS;
	module->names = (struct image_span){ 0, (void *)parts->names, sizeof(parts->names) };
	module->values = (struct image_span){ 0, parts->values, sizeof(parts->values) };
	module->functions = (struct image_span){ 0, (void *)&parts->functions, sizeof(parts->functions) };
	module->text = TEXT;
	module->text_end = TEXT + entry;
}

/* Turns the image of generated code, which needs no file, into a Go program's. */
static const struct go_module *make_program(struct image *image, struct table_parts *parts,
					    const struct header *header)
{
	image->generated = false;
	image->arch = arch_native();

	struct go_table *table = go_table_parse(image, (struct image_span){ 0 });

	fill_table(&table->module, parts, header);
	table->support_level = GO_COMPLETE;
	table->plugin = header->is_plugin & 1;
	image->name_table = &table->name_table;
	array_push(&image->segments,
		   (struct image_segment){ { FAKE_BASE, fake.bytes, fake.size }, .executable = true });
	return &table->module;
}

static void make_layout(struct go_layout *layout)
{
	*layout = (struct go_layout){
		.g_bytes = GO_M_G0 * GO_WORD,
		.m_bytes = (GO_FIELD_COUNT - GO_M_G0) * GO_WORD,
		.all_m = { { FAKE_BASE }, 1 },
		.all_g = { { FAKE_BASE + GO_WORD, FAKE_BASE + 2 * GO_WORD }, 2 },
		.reasons = { "", "chan receive" },
	};
	for (unsigned field = 0; field < GO_FIELD_COUNT; field++) {
		layout->fields[field].offset =
			(uint16_t)(GO_WORD * (field < GO_M_G0 ? field : field - GO_M_G0));
		layout->fields[field].size = GO_WORD;
	}
}

static void sample_thread(struct unwind_thread *thread, struct maps *maps, const struct header *header)
{
	static unsigned char bytes[SNAPSHOT_MAX_BYTES];
	void *go = thread->process->runtimes.items[0].process;
	const struct arch *arch = arch_native();
	struct snapshot snapshot = { FAKE_PID, FAKE_PID,     header->origin % ORIGINS,
				     arch,     .maps = maps, .bytes = bytes };

	for (unsigned i = 0; i < arch->register_count && snapshot.origin != SNAPSHOT_BLOCKED; i++)
		registers_set(&snapshot.registers, i, header->others);
	registers_set(&snapshot.registers, arch->pc, header->pc);
	registers_set(&snapshot.registers, arch->sp, header->sp);
	if (snapshot.origin == SNAPSHOT_PERF)
		snapshot_copy(&snapshot, header->sp, fake.size);
	if (!go_ops.copy_stacks(go, thread->runtime_threads[0], &snapshot) &&
	    snapshot.origin != SNAPSHOT_PERF)
		snapshot_copy(&snapshot, header->sp, fake.size);

	struct unwind_result stack = unwind(thread, &snapshot);

	fake_check_stack(thread->process->unwinder, stack);
	go_ops.tasks->is_on_thread(go, &stack);
}

static void check_goroutine(void *context, const struct runtime_task *task)
{
	struct scan_check *check = context;

	check->parked++;
	assert(!task->reason || (*task->reason && strlen(task->reason) < GO_REASON_SIZE));
	if (task->stack)
		fake_check_stack(check->unwinder, *task->stack);
}

static void scan_goroutines(struct go_process *go)
{
	struct scan_check check = { go->unwind->unwinder };
	struct runtime_scan scan = go_ops.tasks->scan(go, 200 * FAKE_READ_NS, check_goroutine, &check);

	assert(check.parked <= scan.visited && scan.visited <= scan.population);
	assert((scan.outcome == RUNTIME_SCAN_DONE) == (scan.visited > 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct runtime_ops *const runtimes[] = { &go_ops, NULL };
	struct header header;

	if (size < sizeof(header))
		return 0;
	memcpy(&header, data, sizeof(header));
	fake_begin(data, size, header.change);

	struct table_parts parts = { 0 };
	AUTO_FREE char *maps_text = xasprintf("%x-%x r-xp 0 00:00 0 \n%x-%zx rw-p 0 00:00 0 \n", FAKE_BASE,
					      DATA, DATA, DATA + size);
	struct fake_process target;

	fake_process_init(&target, maps_text, runtimes);

	const struct go_module *module =
		make_program(symbols_generated_image(target.symbols), &parts, &header);
	struct go_runtime runtime = { .text = module->text, .text_end = module->text_end };
	struct go_process *go = target.process->runtimes.items[0].process;

	assert(go_runtime_is_mapped(&runtime, target.maps));
	make_layout(&runtime.layout);
	go->runtime = &runtime;
	/* Each sample uses what the one before has found out about the thread. */
	for (int i = 0; i < SAMPLES; i++) {
		fake_allow_reads();
		sample_thread(target.thread, target.maps, &header);
	}
	fake_allow_reads();
	scan_goroutines(go);
	fake_process_deinit(&target);
	fake_end();
	return 0;
}
