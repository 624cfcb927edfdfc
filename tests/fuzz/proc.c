/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The parsers of a thread's proc files and of a process's maps. */
#include <assert.h>
#include <string.h>

#include "base/alloc.h"
#include "process/maps.h"
#include "process/task.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_task(const char *text)
{
	struct task_stat stat;
	struct task_times times;
	struct task_syscall syscall;
	struct task_status status;

	if (task_parse_stat(text, &stat))
		assert(memchr(stat.name, '\0', sizeof(stat.name)));
	if (task_parse_times(text, &times))
		assert(times.run_ns >= 0 && times.queue_ns >= 0);
	if (task_parse_status(text, &status))
		assert(status.pid > 0);
	task_parse_syscall(text, &syscall);
}

static void try_maps(const char *text)
{
	struct maps *maps = maps_parse(text);
	uint64_t previous_end = 0;

	array_each(mapping, &maps->mappings) {
		assert(previous_end <= mapping->start && mapping->start < mapping->end);
		assert(!strchr(mapping->path, '\n'));
		assert(maps_find(maps, mapping->start) == mapping);
		assert(maps_find(maps, mapping->end - 1) == mapping);
		assert(maps_find(maps, mapping->end) != mapping);
		previous_end = mapping->end;
	}
	maps_release(maps);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xcalloc(size + 1, 1);

	memcpy(text, data, size);
	try_task(text);
	try_maps(text);
	return 0;
}
