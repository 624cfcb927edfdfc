/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_ops.h"

#include "runtimes/python/python_merge.h"
#include "runtimes/python/python_sampling.h"
#include "runtimes/python/python_survey.h"
#include "runtimes/python/python_wait.h"

const struct runtime_ops python_ops = {
	.create = python_process_create,
	.copy_stacks = python_sampling_copy,
	.advise_stop = python_sampling_advise,
	.explain_wait = python_wait_explain,
	.reads_scripts = true,
	.thread_bytes = sizeof(struct python_thread),
	.destroy = python_process_destroy,
	.begin_walk = python_process_begin_walk,
	.name_frames = python_merge,
	.thread_name = python_survey_thread_name,
	.tasks = &python_survey_tasks,
};
