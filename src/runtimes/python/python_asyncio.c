/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_asyncio.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "process/stuck.h"
#include "runtimes/python/python_object.h"
#include "runtimes/python/python_state.h"

enum {
	MAX_TASKS = 1 << 20,
	MAX_THREADS = 16384,
	MAX_AWAITS = 1024,
	MAX_RING_CHANGES = 256,
	MAX_TASK_BYTES = 256,
	FAIR_STRIDE = 1000000007, /* a prime above MAX_TASKS, so its multiples reach every index */
	VISITS_PER_CLOCK = 16,

	/* In a task: the awaited future, the coroutine, a name, a context, and from 3.14 a link. */
	WAITER_BEFORE_COROUTINE = PYTHON_WORD,
	LINK_AFTER_COROUTINE = 3 * PYTHON_WORD,
};

enum progress { FINISHED_OR_RUNNING, SUSPENDED, NO_COROUTINE };

void python_asyncio_init(struct python_asyncio *asyncio)
{
	*asyncio = (struct python_asyncio){ 0 };
	strings_init(&asyncio->strings);
	python_codes_init(&asyncio->codes);
}

void python_asyncio_deinit(struct python_asyncio *asyncio)
{
	array_deinit(&asyncio->tasks);
	array_deinit(&asyncio->parked);
	array_deinit(&asyncio->frames);
	array_deinit(&asyncio->chain);
	strings_deinit(&asyncio->strings);
	python_codes_deinit(&asyncio->codes);
}

/* A slot of a set is a key and its hash, which is -1 if the key was deleted. */
static void list_weak_set(struct python_asyncio *asyncio, struct python_reader *reader, uint64_t weak_set)
{
	uint64_t set = python_attribute(reader, weak_set, "data"), slots[PYTHON_PAGE_BYTES / PYTHON_WORD];
	uint64_t table = python_member(reader, set, PY_SET_TABLE);
	uint64_t count = python_member(reader, set, PY_SET_MASK) + 1;

	if (!python_is_a(reader, set, "set") || count > 8 * (uint64_t)MAX_TASKS)
		return;
	for (uint64_t done = 0, part; done < count; done += part) {
		part = MIN(count - done, COUNT_OF(slots) / 2);
		python_reader_renew_budget(reader);
		if (!python_read(reader, table + done * 2 * PYTHON_WORD, slots, part * 2 * PYTHON_WORD))
			return;
		for (size_t i = 0; i < part && asyncio->tasks.count < MAX_TASKS; i++)
			if (slots[2 * i] && slots[2 * i + 1] != UINT64_MAX)
				array_push(&asyncio->tasks, slots[2 * i]);
	}
}

/*
 * A link is a next and a previous pointer.  Where they disagree, the list has changed between two reads.  The
 * walk then reads afresh from the link before, since this one may have left the list.
 */
static void list_ring(struct python_asyncio *asyncio, struct python_reader *reader, uint64_t head)
{
	size_t first = asyncio->tasks.count;

	for (unsigned changes = 0; asyncio->tasks.count < MAX_TASKS && changes < MAX_RING_CHANGES;) {
		uint64_t link = asyncio->tasks.count > first ? *array_last(&asyncio->tasks) : head;
		uint64_t next = python_word(reader, link);

		if (next == head)
			return;
		if (python_word(reader, next + PYTHON_WORD) == link) {
			array_push(&asyncio->tasks, next);
			python_reader_renew_budget(reader);
		} else {
			asyncio->tasks.count -= asyncio->tasks.count > first;
			python_reader_restart(reader);
			changes++;
		}
	}
}

/* From 3.14 the set holds only the tasks that are not of the built-in class. */
void python_asyncio_list(struct python_asyncio *asyncio, struct python_reader *reader)
{
	const char *set_name = reader->minor >= 12 ? "_scheduled_tasks" : "_all_tasks";
	uint64_t weak_set = python_module_global(&asyncio->module, reader, "asyncio.tasks", set_name);
	uint64_t state = weak_set && reader->minor >= 14 ? python_state_first(reader) : 0;
	int64_t end_ns = clock_now_ns() + STUCK_TIMEOUT_NS / 2;

	asyncio->tasks.count = asyncio->visited = 0;
	list_weak_set(asyncio, reader, weak_set);
	asyncio->referenced = asyncio->tasks.count;
	for (size_t i = 0; state && i < MAX_THREADS && clock_now_ns() < end_ns; i++) {
		list_ring(asyncio, reader, state + reader->at[PY_THREAD_BYTES] + reader->at[PY_THREAD_TASKS]);
		state = python_state_next(reader, state);
	}
}

static bool has_frame(const char *type)
{
	return strcmp(type, "coroutine") == 0 || strcmp(type, "generator") == 0 ||
	       strcmp(type, "async_generator") == 0;
}

/* Each of these begins with the coroutine or generator that it drives. */
static bool is_wrapper(const char *type)
{
	return strcmp(type, "coroutine_wrapper") == 0 || strcmp(type, "async_generator_asend") == 0 ||
	       strcmp(type, "async_generator_athrow") == 0;
}

/* The address just past the top of a suspended frame's value stack, or 0 if it is not suspended. */
static uint64_t stack_top(struct python_reader *reader, uint64_t coroutine, const struct python_frame *frame)
{
	if (reader->minor <= 9)
		return python_member(reader, frame->address, PY_FRAME_TOP);
	if (reader->minor >= 11 &&
	    (int8_t)python_read_number(reader, coroutine + reader->at[PY_GENERATOR_STATE], 1) >=
		    (int8_t)reader->at[PY_GENERATOR_RUNNING])
		return 0;
	if (reader->minor >= 14)
		return python_member(reader, frame->address, PY_FRAME_TOP);

	int32_t count = python_int_member(reader, frame->address, PY_FRAME_TOP);
	uint64_t base = reader->minor == 10 ? python_frame_values(reader, frame) :
					      frame->address + reader->at[PY_FRAME_LOCALS];

	return count < 0 ? 0 : base + (uint64_t)count * PYTHON_WORD;
}

/* What a suspended frame awaits is on top of its stack.  From 3.15 an index lies above that. */
static enum progress read_chain(struct python_asyncio *asyncio, struct python_reader *reader,
				uint64_t awaited)
{
	uint64_t depth = (reader->minor >= 15 ? 2 : 1) * (uint64_t)PYTHON_WORD;
	struct python_frame frame;

	asyncio->chain.count = 0;
	for (size_t i = 0; awaited && i < MAX_AWAITS; i++) {
		struct python_type_name type = python_type_name(reader, awaited);

		if (is_wrapper(type.text)) {
			awaited = python_body(reader, awaited, 0);
			continue;
		}
		if (!has_frame(type.text))
			break;

		uint64_t address = reader->minor <= 10 ? python_member(reader, awaited, PY_GENERATOR_FRAME) :
							 awaited + reader->at[PY_GENERATOR_FRAME];
		uint64_t top =
			python_frame_read(reader, address, &frame) ? stack_top(reader, awaited, &frame) : 0;

		if (!top)
			return FINISHED_OR_RUNNING;
		array_push(&asyncio->chain, frame);
		awaited = top >= python_frame_values(reader, &frame) + depth ?
				  python_reference(reader, top - depth) :
				  0;
	}
	return asyncio->chain.count ? SUSPENDED : NO_COROUTINE;
}

/* No header gives the layout of the built-in class, so its members are recognised by their types. */
static uint64_t find_coroutine_offset(struct python_reader *reader, uint64_t task)
{
	for (uint64_t offset = reader->at[PY_OBJECT_BODY]; offset < MAX_TASK_BYTES; offset += PYTHON_WORD) {
		struct python_type_name context =
			python_type_name(reader, python_word(reader, task + offset + 2 * PYTHON_WORD));

		if (python_is_a(reader, python_word(reader, task + offset), "coroutine") &&
		    text_glob("*Context", context.text))
			return offset;
	}
	return 0;
}

/* The task's coroutine, or 0 if the task has gone.  Sets `waiter` to the future that it waits for. */
static uint64_t coroutine_of(struct python_asyncio *asyncio, struct python_reader *reader, size_t index,
			     uint64_t *waiter)
{
	uint64_t member = asyncio->tasks.items[index] - LINK_AFTER_COROUTINE;

	if (index < asyncio->referenced) {
		uint64_t task = python_body(reader, asyncio->tasks.items[index], 0);
		uint64_t coroutine = python_attribute(reader, task, "_coro");

		/* A task of the class that is written in Python has attributes instead. */
		if (coroutine) {
			*waiter = python_attribute(reader, task, "_fut_waiter");
			*waiter = python_is_a(reader, *waiter, "NoneType") ? 0 : *waiter;
			return coroutine;
		}
		if (python_is_a(reader, task, "NoneType"))
			return 0;
		asyncio->coroutine_offset = asyncio->coroutine_offset ?: find_coroutine_offset(reader, task);
		if (!asyncio->coroutine_offset)
			return 0;
		member = task + asyncio->coroutine_offset;
	}
	*waiter = python_word(reader, member - WAITER_BEFORE_COROUTINE);
	return python_word(reader, member);
}

static void visit_task(struct python_asyncio *asyncio, struct python_reader *reader, size_t index)
{
	uint64_t waiter = 0, coroutine = coroutine_of(asyncio, reader, index, &waiter);
	enum progress progress = coroutine ? read_chain(asyncio, reader, coroutine) : FINISHED_OR_RUNNING;
	python_frame_list *chain = &asyncio->chain;

	/* Cython's coroutines have no frames.  Any other object means that the task has been freed. */
	if (progress == FINISHED_OR_RUNNING ||
	    (progress == NO_COROUTINE &&
	     !(waiter && text_glob("*.coroutine", python_type_name(reader, coroutine).text))))
		return;
	for (size_t i = 0; i < chain->count / 2; i++) {
		struct python_frame outer = chain->items[i];

		chain->items[i] = chain->items[chain->count - 1 - i];
		chain->items[chain->count - 1 - i] = outer;
	}
	if (!python_codes_describe(&asyncio->codes, reader, chain, false))
		chain->count = 0;
	array_each(frame, chain)
		array_push(&asyncio->frames,
			   (struct python_task_frame){
				   strings_intern(&asyncio->strings, frame->code->function),
				   strings_intern(&asyncio->strings, frame->code->file), frame->line });
	array_push(&asyncio->parked, (struct python_task){ chain->count, !waiter });
}

void python_asyncio_visit(struct python_asyncio *asyncio, struct python_reader *reader, int64_t budget_ns)
{
	int64_t end_ns = clock_thread_cpu_ns() + budget_ns;

	asyncio->parked.count = asyncio->frames.count = 0;
	strings_deinit(&asyncio->strings);
	strings_init(&asyncio->strings);
	while (asyncio->visited < asyncio->tasks.count) {
		asyncio->cursor = (asyncio->cursor + FAIR_STRIDE) % asyncio->tasks.count;
		python_reader_renew_budget(reader);
		visit_task(asyncio, reader, asyncio->cursor);
		if (++asyncio->visited % VISITS_PER_CLOCK == 0 && clock_thread_cpu_ns() > end_ns)
			return;
	}
}
