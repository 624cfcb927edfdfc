/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The collector thread's reading of what the standard library knows of a running process: its threads' names
 * and its asyncio tasks.  Only the main interpreter's modules are read.  Each reading is a job for stuck_run,
 * which keeps the whole survey if it does not return.
 */
#pragma once

#include "base/token_bucket.h"
#include "runtimes/python/python_asyncio.h"
#include "runtimes/python/python_process.h"

struct python_survey {
	struct python_runtime runtime;
	pid_t pid, tid;
	void (*job)(struct python_survey *survey, struct python_reader *reader);
	int64_t cpu_ns; /* of the last job */
	bool readable;	/* in the last job */

	struct token_bucket limit; /* for all but scans of tasks, which their caller limits */
	struct python_module threading;
	struct table names;
	int64_t names_ns; /* when those were read */

	struct python_asyncio asyncio;
	int64_t next_task_search_ns, scan_budget_ns;
	frame_list task_stack;
};

/* Accepts NULL. */
void python_survey_destroy(void *self);

/* The operations thread_name and tasks. */
const char *python_survey_thread_name(void *self, void *own);
extern const struct runtime_task_ops python_survey_tasks;
