/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The frames of a thread or a coroutine, as they lie in the target. */
#pragma once

#include "runtimes/python/python_reader.h"

enum { PYTHON_MAX_FRAMES = 4096 };

struct python_code;

struct python_frame {
	uint64_t address, code_object, globals;
	uint64_t instruction; /* a pointer, or before 3.11 an index */
	/* From 3.11: an address in the native frame of the evaluator that runs it.  0 if that is unknown. */
	uint64_t anchor;

	/* Set by python_codes_describe: */
	struct python_code *code;
	unsigned line;
};

typedef ARRAY(struct python_frame) python_frame_list;

/* False if there is no frame to read. */
bool python_frame_read(struct python_reader *reader, uint64_t address, struct python_frame *frame);

/* The address of the thread state's innermost frame, or 0. */
uint64_t python_frame_current(struct python_reader *reader, uint64_t state);

/* Replaces `frames` by the first `limit` of a thread state's, innermost first.  False unless that is all. */
bool python_frame_list_thread(struct python_reader *reader, uint64_t state, size_t limit,
			      python_frame_list *frames);

/* The offset in bytes of the frame's instruction.  Negative if it has not begun. */
int64_t python_frame_offset(struct python_reader *reader, const struct python_frame *frame);

uint64_t python_frame_local(struct python_reader *reader, const struct python_frame *frame, uint64_t index);

/* The address of the bottom of its value stack. */
uint64_t python_frame_values(struct python_reader *reader, const struct python_frame *frame);
