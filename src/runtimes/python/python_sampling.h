/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The sampler thread's reading of a thread's Python frames, and its advice on interrupts.
 *
 * Frames and code objects are on the heap and short-lived, so they are read and named together with the
 * native stack.  A thread that runs Python must be stopped for that.  One that runs without the GIL keeps its
 * frames, which can then be read after a sample by perf, together with evidence that they belong to that
 * sample.
 */
#pragma once

#include "runtimes/python/python_code.h"
#include "runtimes/python/python_process.h"
#include "runtimes/python/python_state.h"

enum { PYTHON_GUESS_SLOTS = 16, PYTHON_SITE_SLOTS = 1024, PYTHON_HOLDER_SLOTS = 64 };

struct python_sampling {
	struct python_states states;
	struct python_codes codes;
	python_frame_list frames;
	ARRAY(unsigned char) copy;

	/* Each of these forgets an entry when another has the same hash. */
	struct python_guess stack_guesses[PYTHON_GUESS_SLOTS], advice_guesses[PYTHON_GUESS_SLOTS];
	struct python_guess wait_guesses[PYTHON_GUESS_SLOTS];
	uint64_t left_sites[PYTHON_SITE_SLOTS]; /* calls that were seen, and seen to end */
	uint64_t holders[PYTHON_HOLDER_SLOTS];	/* by lock: the state of the thread that last held it */
	struct token_bucket holder_search_limit;
};

/* Accepts NULL. */
void python_sampling_destroy(struct python_sampling *sampling);

/* Opens a reader, and makes sure of process->sampling.  NULL unless the process runs Python. */
struct python_reader *python_sampling_open(struct python_process *process, pid_t tid);

/* The operations copy_stacks and advise_stop. */
bool python_sampling_copy(void *self, void *own, struct snapshot *snapshot);
enum stop_advice python_sampling_advise(void *self, void *own, pid_t tid);

/* What python_sampling_copy attaches.  Its frames follow it, then their texts, and then the bitmap. */
struct python_copy {
	const struct python_runtime *runtime;
	uint32_t frame_count, text_bytes;
	bool moving; /* the frames could not be read, because the thread was running Python */
	bool whole;
	bool in_coroutine, in_subinterpreter;
	/* With its first frames, since a brief thread is gone before the collector could ask for its name. */
	char thread_name[PYTHON_THREAD_NAME_SIZE];

	/* For a sample by perf, the bitmap has a bit for each word from SP up: set if it has changed since.
	 */
	uint32_t compared_words;
};

struct python_copied_frame {
	uint64_t anchor;
	uint32_t line;
	uint32_t text; /* the offset of its function's name, which its file follows */
};

/* Fills `copy`, and returns the bytes that follow it, perhaps unaligned.  NULL if the snapshot has none. */
const unsigned char *python_sampling_find_copy(const struct snapshot *snapshot, struct python_copy *copy);
