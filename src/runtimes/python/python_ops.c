/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_ops.h"

#include "base/alloc.h"
#include "runtimes/python/python_advice.h"
#include "runtimes/python/python_copy.h"
#include "runtimes/python/python_merge.h"
#include "runtimes/python/python_sampling.h"
#include "runtimes/python/python_survey.h"
#include "runtimes/python/python_wait.h"

static void *create(struct unwind_process *unwind)
{
	struct python_process *process = xcalloc(1, sizeof(*process));

	process->unwind = unwind;
	return process;
}

static void destroy(void *self)
{
	struct python_process *process = self;

	python_sampling_destroy(process->sampling);
	python_survey_destroy(process->survey);
	array_each(runtime, &process->runtimes)
		free(*runtime);
	array_deinit(&process->runtimes);
	free(process);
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

/* Finds the runtime whenever the process's code has changed. */
static void begin_walk(struct walk *walk)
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

const struct runtime_ops python_ops = {
	.create = create,
	.copy_stacks = python_copy_add,
	.finish_copy = python_copy_finish,
	.advise_stop = python_advice_for_stop,
	.explain_wait = python_wait_explain,
	.reads_scripts = true,
	.thread_bytes = sizeof(struct python_thread),
	.destroy = destroy,
	.begin_walk = begin_walk,
	.name_frames = python_merge,
	.thread_name = python_survey_thread_name,
	.tasks = &python_survey_tasks,
};
