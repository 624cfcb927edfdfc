/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * CPython's memory, which the harness lays out in its own process.  The first byte of the input chooses the
 * build, and the next sixteen make a native stack.  Each later pair of bytes becomes a word: a small number,
 * a pointer to another word, or a pointer to a ready-made type or string.
 */
#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "runtimes/python/python_holder.h"
#include "runtimes/python/python_naming.h"
#include "runtimes/python/python_ops.h"
#include "runtimes/python/python_survey.h"
#include "runtimes/python/python_tables.h"
#include "unwind/unwind.h"

enum { WORDS = 1024, OBJECT_WORDS = 128, NATIVE_FRAMES = 16, FRAME_WORDS = 16, INNER_TID = 7, EVALUATOR = 1 };

static const char *const names[] = {
	"code",
	"str",
	"int",
	"set",
	"cell",
	"function",
	"method",
	"coroutine",
	"coroutine_wrapper",
	"Context",
	"Condition",
	"_thread.lock",
	"_thread.RLock",
	"__name__",
	"__init__",
	"threading",
	"_active",
	"_name",
	"_ident",
	"_lock",
	"wait",
	"join",
	"asyncio.tasks",
	"_all_tasks",
	"_scheduled_tasks",
	"data",
	"_coro",
};

static uint64_t heap[WORDS], types[COUNT_OF(names)][OBJECT_WORDS], strings[COUNT_OF(names)][OBJECT_WORDS];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint64_t address_of(const void *pointer)
{
	return (uintptr_t)pointer;
}

/* From 3.13 the offsets that the program would give are those of the words that give them. */
static void choose_layout(struct python_layout *layout, uint8_t choice)
{
	unsigned minor = PYTHON_OLDEST_MINOR + choice % (PYTHON_NEWEST_MINOR - PYTHON_OLDEST_MINOR + 1U);
	uint64_t described[32] = { 0, 0x030000f0 | minor << 16, choice >> 7 && minor < PYTHON_NEWEST_MINOR };

	memcpy(described, "xdebugpy", sizeof(*described));
	for (size_t i = 3; i < COUNT_OF(described); i++)
		described[i] = i * sizeof(*described);
	if (!python_layout_for_minor(layout, minor) &&
	    !python_layout_from_runtime(layout, described, sizeof(described)))
		abort();
}

static void make_objects(const uint32_t *at)
{
	memset(types, 0, sizeof(types));
	memset(strings, 0, sizeof(strings));
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		types[i][at[PY_TYPE_NAME] / 8] = address_of(names[i]);
		types[i][at[PY_TYPE_DICT_OFFSET] / 8] = 48;
		strings[i][at[PY_OBJECT_TYPE] / 8] = address_of(types[1]);
		strings[i][at[PY_OBJECT_BODY] / 8] = strlen(names[i]);
		strings[i][at[PY_STRING_STATE] / 8] = 0x19U << at[PY_STRING_KIND_BIT];
		memcpy(&strings[i][at[PY_STRING_ASCII] / 8], names[i], strlen(names[i]));
	}
}

static uint64_t expand(uint8_t low, uint8_t high)
{
	if (high >= 0xc0)
		return address_of((high & 1 ? types : strings)[low % COUNT_OF(names)]);
	if (high >= 0x40)
		return address_of(&heap[((size_t)high << 8 | low) % WORDS]);
	return high == 0x3f ? (uint64_t)(int8_t)low : (uint64_t)high << 8 | low;
}

static void merge(struct unwind_thread *thread, const struct snapshot *snapshot, const uint8_t *kinds)
{
	struct unwinder *unwinder = thread->process->unwinder;
	const struct runtime *runtime = thread->process->runtimes.items;
	const struct python_process *process = runtime->process;
	struct walk walk = { unwinder, thread, snapshot, .runtime_thread = thread->runtime_threads[0],
			     .complete = kinds[0] & 0x80 };
	static struct image library;

	unwinder->frames.count = kinds[0] % (NATIVE_FRAMES + 1);
	for (size_t i = 0; i < unwinder->frames.count; i++) {
		struct image *images[] = { process->runtime->location.image, &library, NULL };
		struct image *image = images[kinds[i] / 8 % 3];

		unwinder->frames.items[i] = (struct unwind_frame){ image, .address = kinds[i] & EVALUATOR };
		unwinder->places[i].sp =
			image ? address_of(&heap[i * FRAME_WORDS - (i && kinds[i] & 4 ? 9 : 0)]) : 0;
	}
	python_ops.name_frames(runtime, &walk);
	assert(unwinder->frames.count <= UNWIND_MAX_FRAMES);
}

static void sample(struct unwind_thread *thread, const uint8_t *kinds)
{
	static unsigned char bytes[SNAPSHOT_MAX_BYTES];
	struct snapshot snapshot = {
		getpid(), getpid(), kinds[1] % 3, arch_native(), .maps = maps_parse(""), .bytes = bytes
	};
	void *process = thread->process->runtimes.items->process, *own = thread->runtime_threads[0];
	struct runtime_wait wait = { .process = process };

	registers_set(&snapshot.registers, snapshot.arch->sp, address_of(heap));
	snapshot_add(&snapshot, address_of(heap), heap, sizeof(*heap) * NATIVE_FRAMES * FRAME_WORDS);
	unwind_advise_stop(thread, snapshot.tid);
	python_ops.copy_stacks(process, own, &snapshot);
	if (python_ops.explain_wait(process, own, &snapshot, address_of(&heap[kinds[2]]), &wait))
		assert(memchr(wait.name, 0, sizeof(wait.name)) && wait.owner >= 0);
	merge(thread, &snapshot, kinds);
	maps_release(snapshot.maps);
}

/* A sample gets this far only from a sound wait on a lock, which few inputs make. */
static void search_frames(struct python_process *process, const uint8_t *kinds)
{
	struct python_reader *reader = python_sampling_open(process, getpid());
	struct python_frame frame;

	python_holder_find(process->sampling, reader, address_of(&heap[kinds[3]]));
	python_reader_restart(reader);
	if (python_frame_read(reader, address_of(&heap[kinds[4]]), &frame))
		free(python_naming_function(reader, &frame, &frame, "wait", "threading.py"));
}

static void check_task(UNUSED void *context, const struct runtime_task *task)
{
	assert(!task->stack || task->stack->count);
}

static void read_process(const struct python_runtime *runtime, const uint8_t *kinds)
{
	static const struct runtime_ops *const runtimes[] = { &python_ops, NULL };
	static const struct symbols_options options;
	struct symbols *symbols = symbols_create(&options);
	struct unwinder *unwinder = unwinder_create(symbols, UNWIND_AUTO, runtimes);
	struct unwind_process *unwind = unwind_process_create(unwinder, getpid());
	struct unwind_thread *thread = unwind_thread_create(unwind);
	struct python_process *process = unwind->runtimes.items->process;

	process->runtime = runtime;
	((struct python_thread *)thread->runtime_threads[0])->inner_tid = INNER_TID;
	sample(thread, kinds);
	search_frames(process, kinds);
	unwind_thread_name(thread);
	python_survey_tasks.scan(process, NS_PER_MS, check_task, NULL);
	unwind_thread_destroy(thread);
	unwind_process_destroy(unwind);
	unwinder_destroy(unwinder);
	symbols_destroy(symbols);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct image image;
	struct python_runtime runtime = { .state = address_of(heap),
					  .location.image = &image,
					  .evaluator = { { EVALUATOR, EVALUATOR + 1 } } };

	if (size <= NATIVE_FRAMES)
		return 0;
	choose_layout(&runtime.layout, data[0]);
	python_tables_line(runtime.layout.minor, data, size, data[1], data[2] * 8U);
	python_tables_handler_depth(data, size, data[2]);
	make_objects(runtime.layout.at);
	for (size_t i = 0, at = 1 + NATIVE_FRAMES; i < WORDS; i++, at += 2)
		heap[i] = at + 1 < size ? expand(data[at], data[at + 1]) : 0;
	read_process(&runtime, data + 1);
	return 0;
}
