/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_holder.h"

#include "base/clock.h"
#include "runtimes/python/python_naming.h"
#include "runtimes/python/python_object.h"
#include "runtimes/python/python_tables.h"

#define MAX_SEARCH_NS (50 * NS_PER_MS)

enum {
	MAX_DEPTH = 64,
	MAX_HANDLERS_BYTES = 4096,
	METHOD_SELF_WORD = 1, /* in a bound method, built in or not */
	MAX_BLOCKS = 20,
};

/* Before 3.11 a frame has a stack of PyTryBlocks, the last of which is the innermost. */
static uint64_t depth_by_blocks(struct python_reader *reader, const struct python_frame *frame)
{
	struct {
		int32_t type, handler, depth;
	} block;
	uint32_t last = (uint32_t)python_int_member(reader, frame->address, PY_FRAME_BLOCK_COUNT) - 1;
	uint64_t address = frame->address + reader->at[PY_FRAME_BLOCKS] + last * sizeof(block);

	if (last >= MAX_BLOCKS || !python_read(reader, address, &block, sizeof(block)))
		return 0;
	return (uint32_t)block.depth;
}

static uint64_t depth_by_handlers(struct python_reader *reader, const struct python_frame *frame)
{
	uint64_t handlers = python_member(reader, frame->code_object, PY_CODE_HANDLERS);
	uint64_t size = python_body(reader, handlers, 0);
	uint8_t table[MAX_HANDLERS_BYTES];

	if (size > sizeof(table) || !python_read(reader, handlers + reader->at[PY_BYTES_DATA], table, size))
		return 0;
	return python_tables_handler_depth(table, size, (uint32_t)python_frame_offset(reader, frame));
}

static bool is_condition_on(struct python_reader *reader, uint64_t object, uint64_t lock)
{
	return python_is_a(reader, object, "Condition") && python_attribute(reader, object, "_lock") == lock;
}

/* From 3.14 the stack has the method's function and its object apart. */
static bool exits_lock(struct python_reader *reader, uint64_t value, uint64_t lock)
{
	uint64_t self = reader->minor >= 14 ? value : python_body(reader, value, METHOD_SELF_WORD);

	if (reader->minor < 14 && !python_is_a(reader, value, "builtin_function_or_method") &&
	    !python_is_a(reader, value, "method"))
		return false;
	return self == lock || is_condition_on(reader, self, lock);
}

/* Only the values of enclosing statements are searched.  Those above them may be stale, or a waiter's. */
static bool is_within(struct python_reader *reader, const struct python_frame *frame, uint64_t lock)
{
	uint64_t depth =
		reader->minor <= 10 ? depth_by_blocks(reader, frame) : depth_by_handlers(reader, frame);
	uint64_t values = depth ? python_frame_values(reader, frame) : 0;

	for (uint64_t i = 0; i < MIN(depth, MAX_DEPTH); i++)
		if (exits_lock(reader, python_reference(reader, values + i * PYTHON_WORD), lock))
			return true;
	return false;
}

/* In a method of a Condition, such as `wait`, a thread may be within the `with` and yet not hold the lock. */
static bool holds(struct python_sampling *sampling, struct python_reader *reader, uint64_t state,
		  uint64_t lock)
{
	python_frame_list *frames = &sampling->frames;

	python_frame_list_thread(reader, state, PYTHON_MAX_FRAMES, frames);
	array_each(frame, frames)
		python_reader_want(reader, frame->code_object, reader->at[PY_CODE_LINES]);
	array_each(frame, frames)
		if (is_within(reader, frame, lock))
			return frame == frames->items ||
			       !is_condition_on(reader, python_naming_self(reader, frames->items), lock);
	return false;
}

uint64_t python_holder_find(struct python_sampling *sampling, struct python_reader *reader, uint64_t lock)
{
	uint64_t *last = &sampling->holders[hash_bytes(&lock, sizeof(lock)) % PYTHON_HOLDER_SLOTS];
	int64_t start_ns = clock_now_ns();

	if (*last && holds(sampling, reader, *last, lock))
		return *last;
	if (token_bucket_left(&sampling->holder_search_limit, start_ns) <= 0)
		return 0;

	uint64_t state = python_state_first(reader);

	while (state && !holds(sampling, reader, state, lock)) {
		python_reader_renew_budget(reader);
		state = clock_now_ns() - start_ns < MAX_SEARCH_NS ? python_state_next(reader, state) : 0;
	}
	token_bucket_spend(&sampling->holder_search_limit, MIN(clock_now_ns() - start_ns, MAX_SEARCH_NS));
	return *last = state;
}
