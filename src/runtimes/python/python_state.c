/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_state.h"

#include "base/clock.h"
#include "runtimes/python/python_frame.h"

/* Listings may take this share of a CPU.  The newest states are searched even when that is spent. */
#define LISTING_SHARE 0.01
#define LISTING_BURST_NS (20 * NS_PER_MS)
enum { NEWEST_STATES = 4, MAX_STATES = 16384, ATTACHED = 1 };

struct state_entry {
	uint64_t tid, state;
};

static uint64_t first_from(struct python_reader *reader, uint64_t interpreter)
{
	uint64_t state = 0;

	while (interpreter && !(state = python_member(reader, interpreter, PY_INTERP_THREADS)))
		interpreter = python_member(reader, interpreter, PY_INTERP_NEXT);
	return state;
}

static uint64_t newest_interpreter(struct python_reader *reader)
{
	return python_member(reader, reader->runtime->state, PY_RUNTIME_INTERPRETERS);
}

static uint64_t interpreter_after(struct python_reader *reader, uint64_t state)
{
	return python_member(reader, python_member(reader, state, PY_THREAD_INTERP), PY_INTERP_NEXT);
}

uint64_t python_state_first(struct python_reader *reader)
{
	return first_from(reader, newest_interpreter(reader));
}

uint64_t python_state_next(struct python_reader *reader, uint64_t state)
{
	return python_member(reader, state, PY_THREAD_NEXT) ?:
		       first_from(reader, interpreter_after(reader, state));
}

pid_t python_state_tid_of_ident(struct python_reader *reader, uint64_t ident)
{
	pid_t tid = (pid_t)python_read_number(reader, ident + reader->runtime->tid_offset, sizeof(tid));

	return MAX(tid, 0);
}

pid_t python_state_tid(struct python_reader *reader, uint64_t state)
{
	return python_state_tid_of_ident(reader, python_member(reader, state, PY_THREAD_IDENT));
}

uint64_t python_state_gil(struct python_reader *reader, uint64_t state)
{
	if (reader->minor <= 11)
		return reader->runtime->state + reader->at[PY_RUNTIME_GIL];
	return python_member(reader, python_member(reader, state, PY_THREAD_INTERP), PY_INTERP_GIL);
}

uint64_t python_state_gil_holder(struct python_reader *reader, uint64_t gil)
{
	return python_int_member(reader, gil, PY_GIL_LOCKED) > 0 ? python_member(reader, gil, PY_GIL_HOLDER) :
								   0;
}

bool python_state_is_attached(struct python_reader *reader, uint64_t state)
{
	if (reader->runtime->layout.free_threaded)
		return python_int_member(reader, state, PY_THREAD_ATTACHED) == ATTACHED;
	return python_state_gil_holder(reader, python_state_gil(reader, state)) == state;
}

/* The main interpreter is the oldest, and so the last. */
bool python_state_in_subinterpreter(struct python_reader *reader, uint64_t state)
{
	return interpreter_after(reader, state);
}

void python_states_init(struct python_states *states)
{
	table_init(&states->by_tid, sizeof(uint64_t), sizeof(struct state_entry));
	states->listing_limit =
		(struct token_bucket){ .rate = LISTING_SHARE, .capacity_ns = LISTING_BURST_NS };
}

void python_states_deinit(struct python_states *states)
{
	table_deinit(&states->by_tid);
}

/* A state that was made for a thread that has not started has its creator's ident, but no frames. */
static pid_t tid_if_in_use(struct python_reader *reader, uint64_t state)
{
	return python_frame_current(reader, state) ? python_state_tid(reader, state) : 0;
}

/* A thread has a state in each interpreter that it has entered, and the newest is taken for the innermost. */
static void list_states(struct python_states *states, struct python_reader *reader)
{
	int64_t start_ns = clock_now_ns();
	uint64_t state = python_state_first(reader);

	table_clear(&states->by_tid);
	for (size_t i = 0; state && i < MAX_STATES; i++, state = python_state_next(reader, state)) {
		uint64_t tid = (uint64_t)tid_if_in_use(reader, state);
		struct state_entry *entry = table_put(&states->by_tid, &tid, NULL);

		entry->state = entry->state ?: state;
		/* Each state may need several pages, so the budget grows with their number. */
		reader->budget += reader->budget > 0 ? 5 * PYTHON_PAGE_BYTES : 0;
	}
	token_bucket_spend(&states->listing_limit, MIN(clock_now_ns() - start_ns, LISTING_BURST_NS));
}

static uint64_t find_listed(const struct python_states *states, struct python_reader *reader, pid_t tid)
{
	const struct state_entry *entry = table_find(&states->by_tid, &(uint64_t){ (uint64_t)tid });
	uint64_t state = entry ? entry->state : 0;

	return state && tid_if_in_use(reader, state) == tid ? state : 0;
}

uint64_t python_states_find(struct python_states *states, struct python_reader *reader, pid_t inner_tid)
{
	uint64_t listed = find_listed(states, reader, inner_tid);

	if (listed && python_member(reader, listed, PY_THREAD_INTERP) == newest_interpreter(reader))
		return listed;
	if (token_bucket_left(&states->listing_limit, clock_now_ns()) > 0) {
		list_states(states, reader);
		python_reader_renew_budget(reader);
		return find_listed(states, reader, inner_tid);
	}

	uint64_t state = python_state_first(reader);

	for (size_t i = 0; state && i < NEWEST_STATES; i++, state = python_state_next(reader, state))
		if (tid_if_in_use(reader, state) == inner_tid)
			return state;
	return listed;
}
