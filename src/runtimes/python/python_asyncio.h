/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds asyncio's tasks in a running process, and the chain of awaits of each that is suspended. */
#pragma once

#include "runtimes/python/python_code.h"
#include "runtimes/python/python_module.h"

struct python_task_frame {
	string_id function, file;
	unsigned line;
};

struct python_task {
	size_t frame_count; /* 0 if they could not be read */
	bool ready;	    /* it waits only for its turn in the event loop */
};

struct python_asyncio {
	/* From python_asyncio_list: a weak reference to each task, or from 3.14 its link in a list. */
	ARRAY(uint64_t) tasks;
	uint64_t visited; /* of those */

	/* From the last python_asyncio_visit: */
	ARRAY(struct python_task) parked;
	ARRAY(struct python_task_frame) frames; /* those of each task in turn, innermost first */
	struct strings strings;

	struct python_module module;
	struct python_codes codes;
	python_frame_list chain;
	size_t referenced;	   /* how many of `tasks`, from the first, are weak references */
	uint64_t coroutine_offset; /* in a task, or 0 until it is found */
	uint64_t cursor;
};

void python_asyncio_init(struct python_asyncio *asyncio);
void python_asyncio_deinit(struct python_asyncio *asyncio);

void python_asyncio_list(struct python_asyncio *asyncio, struct python_reader *reader);

/* Visits at least one more of the listed tasks, if any is left.  The order is fair if it stops early. */
void python_asyncio_visit(struct python_asyncio *asyncio, struct python_reader *reader, int64_t budget_ns);
