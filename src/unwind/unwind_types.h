/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the unwinder's callers share with its parts and with language runtimes. */
#pragma once

#include "process/snapshot.h"
#include "symbols/symbols.h"

enum { UNWIND_MAX_FRAMES = 16384 };

enum unwind_engine { UNWIND_AUTO, UNWIND_LIBDW, UNWIND_LIBUNWIND };

struct unwind_process; /* what is known of one address space, through exec too */
struct unwind_thread;  /* what was learnt from one thread's earlier stacks */

/* Holds no padding, so that it can be a hash key. */
struct unwind_frame {
	struct image *image; /* NULL: a gap, where frames could not be recovered */
	union {
		uint64_t address; /* within the image, and for a caller within its call instruction */
		uint64_t cookie;  /* takes its place if `runtime` is set; only that runtime can read it */
	};
	const struct runtime *runtime; /* the one that names this frame; NULL if the image does */
};

struct unwind_result {
	const struct unwind_frame *frames; /* innermost first; they last until the next unwind */
	size_t count;
	bool complete; /* the last frame is a real root; else the stack is truncated */
	enum retry_hint retry;
	/* A sample by perf was cut, or has a gap, for lack of memory that a stopped thread's would hold. */
	bool outran_snapshot;
};
