/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The interpreter's record of each thread, which it calls a thread state, and who holds the GIL. */
#pragma once

#include "base/table.h"
#include "base/token_bucket.h"
#include "runtimes/python/python_reader.h"

/* The state of the newest thread of the newest interpreter, and then each of the others; 0 at the end. */
uint64_t python_state_first(struct python_reader *reader);
uint64_t python_state_next(struct python_reader *reader, uint64_t state);

/* The id of a thread in its own PID namespace, given its ident or its state; or 0. */
pid_t python_state_tid_of_ident(struct python_reader *reader, uint64_t ident);
pid_t python_state_tid(struct python_reader *reader, uint64_t state);

/* The address of the GIL that a thread uses. */
uint64_t python_state_gil(struct python_reader *reader, uint64_t state);

/* The state of the thread that holds a GIL, or 0. */
uint64_t python_state_gil_holder(struct python_reader *reader, uint64_t gil);

/* Whether the thread holds the GIL, or is attached if there is none.  If not, its frames cannot change. */
bool python_state_is_attached(struct python_reader *reader, uint64_t state);

/* Whether it belongs to another interpreter than the main one. */
bool python_state_in_subinterpreter(struct python_reader *reader, uint64_t state);

/* Finds threads' states by their ids. */
struct python_states {
	struct table by_tid;
	struct token_bucket listing_limit;
};

void python_states_init(struct python_states *states);
void python_states_deinit(struct python_states *states);

/* The state in which a thread has frames, or 0.  With very many threads, a new one may be missed at first. */
uint64_t python_states_find(struct python_states *states, struct python_reader *reader, pid_t inner_tid);
