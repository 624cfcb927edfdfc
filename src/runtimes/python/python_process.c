/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_process.h"

#include "base/alloc.h"
#include "process/task.h"
#include "runtimes/python/python_sampling.h"
#include "runtimes/python/python_survey.h"

void *python_process_create(struct unwind_process *unwind)
{
	struct python_process *process = xcalloc(1, sizeof(*process));

	process->unwind = unwind;
	return process;
}

void python_process_destroy(void *self)
{
	struct python_process *process = self;

	python_sampling_destroy(process->sampling);
	python_survey_destroy(process->survey);
	array_each(runtime, &process->runtimes)
		free(*runtime);
	array_deinit(&process->runtimes);
	free(process);
}

pid_t python_process_inner_tid(const struct python_process *process, struct python_thread *thread, pid_t tid)
{
	struct task_status status;

	if (!thread->inner_tid && task_read_status(process->unwind->pid, tid, &status))
		thread->inner_tid = status.inner_tid;
	return thread->inner_tid;
}

static const struct python_runtime *add_runtime(struct python_process *process, struct code_location location,
						const struct maps *maps)
{
	struct python_runtime runtime;

	if (!python_runtime_init(&runtime, location, maps)) {
		unwinder_note(process->unwind->unwinder,
			      "the Python in %s shows only native frames: wprof reads 64-bit releases of "
			      "CPython 3.%d to 3.%d",
			      image_name(location.image), PYTHON_OLDEST_MINOR, PYTHON_NEWEST_MINOR);
		return NULL;
	}
	location.image->script_runtime = true;
	array_push(&process->runtimes, xmemdup(&runtime, sizeof(runtime)));
	return *array_last(&process->runtimes);
}

void python_process_begin_walk(struct walk *walk)
{
	struct python_process *process = walk->runtime_process;

	process->tid = walk->snapshot->tid;
	if (process->space_version == address_space_version(walk->space))
		return;
	process->space_version = address_space_version(walk->space);

	struct code_location location = python_runtime_locate(walk->space);
	const struct python_runtime *known = process->runtime;

	if (known && known->location.image == location.image && known->location.bias == location.bias)
		return;
	process->runtime = location.image ? add_runtime(process, location, walk->snapshot->maps) : NULL;
	python_survey_destroy(process->survey);
	process->survey = NULL;
	process->has_tasks = false;
}
