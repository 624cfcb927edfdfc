/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What wprof knows of V8 in one process. */
#pragma once

#include "base/clock.h"
#include "runtimes/v8/v8_cache.h"
#include "unwind/walk.h"

/* A sample that waits longer than this for its walk may lose names. */
#define V8_LAG_NS (50 * NS_PER_MS)

/* A frame that the walk has stepped over.  The code is V8's builtins, or generated. */
struct v8_frame {
	size_t index;	 /* in the walk's list */
	bool is_listed;	 /* else it belongs before that index, since the walk could not enter it */
	bool is_builtin; /* its code is in V8's image */
	bool pc_is_exact;
	uint64_t pc, sp;
	uint64_t fp; /* 0 if the code has no frame at this point */
};

/* The state of a process that has V8. */
struct v8_engine {
	struct image *image;
	struct v8_layout layout;
	struct v8_cache cache;
	ARRAY(struct v8_frame) frames; /* of the walk in progress, innermost first */
};

struct v8_process {
	/* The sampler thread reads these three.  The offsets are the layout's, or 0 without an engine. */
	atomic_int function_shared, shared_script;
	_Atomic int64_t walked_ns; /* the time of the sample that was last walked */

	uint64_t space_version;
	const struct image *examined;
	struct v8_engine *engine; /* NULL if there is none that can be read */
};

static inline struct v8_engine *v8_process_engine(const struct walk *walk)
{
	return ((struct v8_process *)walk->runtime_process)->engine;
}

/* A word of a frame; 0 if the frame has not got that far, or is not in the snapshot. */
static inline uint64_t v8_process_slot(const struct walk *walk, const struct v8_frame *frame, int offset)
{
	uint64_t address = frame->fp + (uint64_t)offset, word;

	return frame->fp && address >= frame->sp && snapshot_word(walk->snapshot, address, &word) ? word : 0;
}
