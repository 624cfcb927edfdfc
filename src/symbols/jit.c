/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/jit.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "process/task.h"
#include "symbols/jit_map.h"
#include "symbols/safe_open.h"

/* Between looks at the file.  It doubles whenever there is nothing new. */
#define LEAST_PAUSE_NS (10 * NS_PER_MS)
#define MOST_PAUSE_NS (160 * NS_PER_MS)
#define CLOCK_SLACK_S 2

struct jit {
	struct roots *roots;
	pid_t pid;
	struct fs_context fs_context;
	char *path;
	time_t started; /* the process, by the calendar */
	struct jit_map map;
	int64_t looked_ns, pause_ns;
};

struct jit *jit_create(struct roots *roots, pid_t pid)
{
	struct jit *jit = xcalloc(1, sizeof(*jit));
	struct task_status status;
	struct task_stat stat;

	jit->roots = roots;
	jit->pid = pid;
	jit->path = xasprintf("/tmp/perf-%d.map", task_read_status(pid, 0, &status) ? status.inner_pid : pid);
	jit->started = time(NULL);
	if (task_read_stat(pid, 0, &stat))
		jit->started -= clock_read_ns(CLOCK_BOOTTIME) / NS_PER_S -
				(time_t)stat.start_ticks / sysconf(_SC_CLK_TCK);
	jit_map_init(&jit->map);
	return jit;
}

void jit_destroy(struct jit *jit)
{
	if (!jit)
		return;
	jit_map_deinit(&jit->map);
	free(jit->path);
	free(jit);
}

/* Anyone can write to /tmp, and an earlier process with this id may have. */
static bool is_authentic(const struct jit *jit, const struct stat *status)
{
	return (status->st_uid == jit->fs_context.credentials.uid || status->st_uid == 0) &&
	       status->st_mtime >= jit->started - CLOCK_SLACK_S;
}

static void look_again(struct jit *jit, pid_t tid)
{
	size_t offset = jit->map.offset;
	struct stat status;

	fs_context_update(&jit->fs_context, jit->roots, jit->pid, tid);

	struct mapped_file contents = safe_open_path(&jit->fs_context, jit->path, &status);

	if (contents.bytes && is_authentic(jit, &status))
		jit_map_update(&jit->map, (const char *)contents.bytes, contents.size);
	mapped_file_release(&contents);
	jit->looked_ns = clock_now_ns();
	jit->pause_ns = jit->map.offset == offset ? CLAMP(2 * jit->pause_ns, LEAST_PAUSE_NS, MOST_PAUSE_NS) :
						    LEAST_PAUSE_NS;
}

const char *jit_find_name(struct jit *jit, pid_t tid, uint64_t address)
{
	const struct jit_function *function = jit_map_find(&jit->map, address);

	/* A known address, too, may since have been given to other code. */
	if (clock_now_ns() - jit->looked_ns >= (function ? MOST_PAUSE_NS : jit->pause_ns)) {
		look_again(jit, tid);
		function = jit_map_find(&jit->map, address);
	}
	return function ? strings_text(&jit->map.names, function->name) : NULL;
}
