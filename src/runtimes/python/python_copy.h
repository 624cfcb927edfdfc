/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The sampler thread's copy of a thread's Python frames, which is attached to the snapshot.
 *
 * Frames and code objects are on the heap and short-lived, so they are read and named together with the
 * native stack.  A thread that runs Python must be stopped for that, though settled code (see python_code.h)
 * is named once the thread runs again.  One that runs without the GIL keeps its frames, which can then be
 * read after a sample by perf, together with evidence that they belong to that sample.
 */
#pragma once

#include "runtimes/python/python_process.h"

/* The operations copy_stacks and finish_copy. */
bool python_copy_add(void *self, void *own, struct snapshot *snapshot);
void python_copy_finish(void *self, struct snapshot *snapshot);

/* What python_copy_add attaches.  Its frames follow it, then their texts, and then the bitmap. */
struct python_copy {
	const struct python_runtime *runtime;
	uint32_t frame_count, text_bytes;
	bool moving; /* the frames could not be read, because the thread was running Python */
	bool whole;
	bool in_coroutine, in_subinterpreter;
	/* With its first frames, since a brief thread is gone before the collector could ask for its name. */
	char thread_name[PYTHON_THREAD_NAME_SIZE];

	/* For a sample by perf: the bitmap has a bit for each word from SP up, set if it has changed. */
	uint32_t compared_words;
};

struct python_copied_frame {
	uint64_t anchor;
	uint32_t line;
	uint32_t text; /* the offset of its function's name, which its file follows */
};

/* Fills `copy`, and returns the bytes that follow it, perhaps unaligned.  NULL if the snapshot has none. */
const unsigned char *python_copy_find(const struct snapshot *snapshot, struct python_copy *copy);
