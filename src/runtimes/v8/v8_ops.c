/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_ops.h"

#include "base/alloc.h"
#include "runtimes/v8/v8_copy.h"
#include "runtimes/v8/v8_names.h"
#include "runtimes/v8/v8_step.h"
#include "symbols/exports.h"

static void *create(UNUSED struct unwind_process *process)
{
	return xcalloc(1, sizeof(struct v8_process));
}

static void drop_engine(struct v8_process *process)
{
	if (process->engine) {
		v8_cache_deinit(&process->engine->cache);
		array_deinit(&process->engine->frames);
	}
	free(process->engine);
	process->engine = NULL;
}

static void destroy(void *process)
{
	drop_engine(process);
	free(process);
}

static struct v8_engine *create_engine(struct unwinder *unwinder, struct image *image)
{
	struct v8_layout layout;

	if (!v8_layout_read(&layout, image) || image->arch->elf_machine != V8_AMD64_MACHINE) {
		unwinder_note(unwinder,
			      "%s has a build of V8 %d.%d whose JavaScript frames wprof cannot read. It "
			      "reads those of node 18 to 26 for x86-64, without pointer compression. Start "
			      "node with --perf-basic-prof to get names.",
			      image_name(image), layout.major, layout.minor);
		return NULL;
	}

	struct v8_engine *engine = xcalloc(1, sizeof(*engine));

	engine->image = image;
	engine->layout = layout;
	v8_cache_init(&engine->cache, &engine->layout, &unwinder->reader);
	image->script_runtime = true;
	return engine;
}

static void find_engine(struct v8_process *process, const struct walk *walk)
{
	struct image *image = exports_locate(walk->space, "libnode.so*", V8_VERSION_SYMBOL).image;

	process->space_version = address_space_version(walk->space);
	if (image == process->examined)
		return;
	drop_engine(process);
	process->examined = image;
	process->engine = image ? create_engine(walk->unwinder, image) : NULL;
	process->shared_script = process->engine ? process->engine->layout.shared_script : 0;
	process->function_shared = process->engine ? process->engine->layout.function_shared : 0;
}

static void begin_walk(struct walk *walk)
{
	struct v8_process *process = walk->runtime_process;

	if (process->space_version != address_space_version(walk->space))
		find_engine(process, walk);
	if (process->engine) {
		process->engine->frames.count = 0;
		process->walked_ns = v8_copy_time_ns(walk->snapshot);
	}
}

const struct runtime_ops v8_ops = {
	.reads_scripts = true,
	.create = create,
	.copy_from_stack = v8_copy_add,
	.destroy = destroy,
	.begin_walk = begin_walk,
	.step = v8_step,
	.name_frames = v8_names_add,
};
