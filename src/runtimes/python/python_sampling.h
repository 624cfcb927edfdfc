/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the sampler thread keeps of a process that runs Python. */
#pragma once

#include "runtimes/python/python_code.h"
#include "runtimes/python/python_copy.h"
#include "runtimes/python/python_process.h"
#include "runtimes/python/python_state.h"

enum { PYTHON_GUESS_SLOTS = 16, PYTHON_SITE_SLOTS = 1024, PYTHON_HOLDER_SLOTS = 64 };

struct python_sampling {
	struct python_states states;
	struct python_codes codes;
	python_frame_list frames;
	ARRAY(unsigned char) copy;
	struct python_copy unfinished; /* its `runtime` is NULL unless `frames` await python_copy_finish */

	/* Each of these forgets an entry when another has the same hash. */
	struct python_guess stack_guesses[PYTHON_GUESS_SLOTS], advice_guesses[PYTHON_GUESS_SLOTS];
	struct python_guess wait_guesses[PYTHON_GUESS_SLOTS], code_guess;
	uint64_t left_sites[PYTHON_SITE_SLOTS]; /* calls that were seen, and seen to end */
	uint64_t holders[PYTHON_HOLDER_SLOTS];	/* by lock: the state of the thread that last held it */
	struct token_bucket holder_search_limit;
};

/* Accepts NULL. */
void python_sampling_destroy(struct python_sampling *sampling);

/* Opens a reader, and makes sure of process->sampling.  NULL unless the process runs Python. */
struct python_reader *python_sampling_open(struct python_process *process, pid_t tid);

/* The state in which the reader's thread has frames, or 0. */
uint64_t python_sampling_find_state(struct python_process *process, struct python_thread *thread,
				    struct python_reader *reader);
