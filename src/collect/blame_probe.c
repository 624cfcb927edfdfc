/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/blame_probe.h"

#include <string.h>

#include "base/alloc.h"
#include "waits/probe/kernel_stack.h"

struct probe_data *blame_probe_wait(struct blame_probe *probe, const struct snapshot *snapshot,
				    const struct runtime_wait *explained)
{
	AUTO_FREE struct probed_wait *wait = NULL;
	char kernel_stack[KERNEL_STACK_TEXT_SIZE];
	bool only_wait_channel = false;

	kernel_stack[0] = '\0';
	/* The kernel stack of an interrupted thread shows the ptrace stop, not the wait. */
	if (probe->kernel && snapshot->origin == SNAPSHOT_BLOCKED)
		only_wait_channel = !kernel_stack_read(snapshot->pid, snapshot->tid, kernel_stack);
	if (probe->resources)
		wait = probe_wait(snapshot);
	if (!wait && !kernel_stack[0])
		return NULL;
	if (wait && wait->kind == PROBED_FUTEX && explained)
		futex_adopt(&wait->futex, explained);
	if (wait && wait->kind == PROBED_FUTEX)
		owner_poll_add(&probe->owners, snapshot->pid, snapshot->tid, &wait->futex);

	size_t wait_size = wait ? wait->size : 0, text_size = strlen(kernel_stack) + 1;
	struct probe_data *data = xmalloc(sizeof(*data) + wait_size + text_size);

	*data = (struct probe_data){ wait_size, only_wait_channel };
	if (wait)
		memcpy(data->bytes, wait, wait_size);
	memcpy(data->bytes + wait_size, kernel_stack, text_size);
	return data;
}

void blame_probe_add_process(struct blame_probe *probe, pid_t pid)
{
	if (probe->resources)
		nested_tids_add_process(&probe->owners.tids, pid);
}

void blame_probe_add_thread(struct blame_probe *probe, pid_t pid, pid_t tid)
{
	nested_tids_add_thread(&probe->owners.tids, pid, tid);
}
