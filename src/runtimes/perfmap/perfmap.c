/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/perfmap/perfmap.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "process/task.h"
#include "runtimes/perfmap/jit_map.h"
#include "symbols/safe_open.h"
#include "unwind/walk.h"

/* The pause between reads of the file for an unknown address.  It doubles whenever there is nothing new. */
#define MIN_PAUSE_NS (10 * NS_PER_MS)
#define MAX_PAUSE_NS (160 * NS_PER_MS)

enum { CLOCK_SLACK_S = 2, MAX_FRAME_EXTENSION_BYTES = 4096 };

struct perfmap {
	char *path;	/* NULL until generated code is seen in the process */
	time_t started; /* the process's start, as calendar time */
	struct fs_context fs_context;
	struct jit_map map;
	uint32_t serial; /* the high half of a cookie, whose low half is the id of a name in `map` */
	int64_t read_ns, pause_ns;
};

static void *create(UNUSED struct unwind_process *process)
{
	return xcalloc(1, sizeof(struct perfmap));
}

static void destroy(void *process)
{
	struct perfmap *perfmap = process;

	if (perfmap->path)
		jit_map_deinit(&perfmap->map);
	free(perfmap->path);
	free(perfmap);
}

static void start(struct perfmap *perfmap, pid_t pid)
{
	struct task_stat stat;

	perfmap->path = xasprintf("/tmp/perf-%d.map", task_read_inner_tid(pid, 0) ?: pid);
	perfmap->started = time(NULL);
	if (task_read_stat(pid, 0, &stat))
		perfmap->started -= clock_read_ns(CLOCK_BOOTTIME) / NS_PER_S -
				    (int64_t)stat.start_ticks * task_clock_tick_ns() / NS_PER_S;
	jit_map_init(&perfmap->map);
}

/* Another user can write the file, and an earlier process with the same pid may have left it. */
static bool is_authentic(const struct perfmap *perfmap, const struct stat *status)
{
	return (status->st_uid == perfmap->fs_context.credentials.uid || status->st_uid == 0) &&
	       status->st_mtime >= perfmap->started - CLOCK_SLACK_S;
}

static void read_file(struct perfmap *perfmap, struct walk *walk)
{
	pid_t pid = walk->thread->process->pid;
	size_t offset = perfmap->map.offset;
	struct stat status;

	if (!perfmap->path)
		start(perfmap, pid);
	fs_context_update(&perfmap->fs_context, address_space_roots(walk->space), pid, walk->snapshot->tid);

	struct mapped_file contents = safe_open_path(&perfmap->fs_context, perfmap->path, &status);

	if (contents.bytes && is_authentic(perfmap, &status) &&
	    jit_map_update(&perfmap->map, (const char *)contents.bytes, contents.size))
		perfmap->serial = ++walk->unwinder->cookie_serial;
	mapped_file_release(&contents);
	perfmap->read_ns = clock_now_ns();
	perfmap->pause_ns = perfmap->map.offset == offset ?
				    CLAMP(2 * perfmap->pause_ns, MIN_PAUSE_NS, MAX_PAUSE_NS) :
				    MIN_PAUSE_NS;
}

static bool needs_name(const struct unwind_frame *frame)
{
	return frame->image && frame->image->generated && !frame->runtime;
}

/* The file is read now and then even if every address is known, since one may be reused for other code. */
static bool is_read_due(const struct perfmap *perfmap, const frame_list *frames)
{
	int64_t age_ns = clock_now_ns() - perfmap->read_ns;

	if (age_ns < perfmap->pause_ns)
		return false;
	array_each(frame, frames)
		if (needs_name(frame) &&
		    (age_ns >= MAX_PAUSE_NS || !jit_map_find(&perfmap->map, frame->address)))
			return true;
	return false;
}

/* Generated code moves, so its frames are kept by name.  Those that have none all get the address 0. */
static void name_frames(const struct runtime *runtime, struct walk *walk)
{
	struct perfmap *perfmap = runtime->process;

	if (!walk->met_generated_code)
		return;
	if (is_read_due(perfmap, &walk->unwinder->frames))
		read_file(perfmap, walk);
	array_each(frame, &walk->unwinder->frames) {
		if (!needs_name(frame))
			continue;

		const struct jit_function *function = jit_map_find(&perfmap->map, frame->address);

		frame->runtime = function ? runtime : NULL;
		frame->cookie = function ? (uint64_t)perfmap->serial << 32 | function->name : 0;
	}
}

static size_t describe(void *process, uint64_t cookie, struct source_frame *frames, UNUSED size_t limit)
{
	const struct perfmap *perfmap = process;

	frames[0] = (struct source_frame){ .function = strings_text(&perfmap->map.names, (string_id)cookie) };
	return 1;
}

/* HotSpot's interpreter extends its caller's frame, and saves the caller's own SP just below its FP. */
static uint64_t hotspot_caller_sp(const struct walk *walk, uint64_t fp, uint64_t usual_sp)
{
	unsigned word = walk->arch->word_size;
	uint64_t saved;

	return snapshot_word(walk->snapshot, fp - word, &saved) &&
			       saved - usual_sp < MAX_FRAME_EXTENSION_BYTES && saved % word == 0 ?
		       saved :
		       0;
}

const struct runtime_ops perfmap_ops = {
	.create = create,
	.destroy = destroy,
	.caller_sp = hotspot_caller_sp,
	.name_frames = name_frames,
	.describe = describe,
};
