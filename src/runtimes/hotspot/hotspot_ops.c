/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_ops.h"

#include "runtimes/hotspot/hotspot_thread.h"
#include "runtimes/hotspot/hotspot_walk.h"

const struct runtime_ops hotspot_ops = {
	.create = hotspot_process_create,
	.copy_stacks = hotspot_thread_copy,
	.explain_wait = hotspot_thread_explain_wait,
	.reads_scripts = true,
	.thread_bytes = sizeof(struct hotspot_thread),
	.destroy = hotspot_process_destroy,
	.begin_walk = hotspot_process_begin_walk,
	.step = hotspot_walk_step,
	.resume = hotspot_walk_resume,
	.name_frames = hotspot_walk_name_frames,
	.thread_name = hotspot_thread_name,
};
