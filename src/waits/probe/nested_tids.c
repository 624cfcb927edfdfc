/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/probe/nested_tids.h"

#include <sched.h>
#include <stddef.h>
#include <unistd.h>

#include "process/task.h"

enum { MIN_PRUNED_COUNT = 1024 };

struct nested_process {
	pid_t pid;
	uint64_t pid_namespace;
};

struct nested_thread {
	struct nested_tid {
		uint64_t pid_namespace, inner_tid;
	} key;
	pid_t tid;
};

void nested_tids_init(struct nested_tids *tids)
{
	*tids = (struct nested_tids){ .own_namespace = task_read_namespace(getpid(), 0, "ns/pid") };
	table_init(&tids->processes, sizeof(pid_t), sizeof(struct nested_process));
	table_init(&tids->threads, sizeof(struct nested_tid), sizeof(struct nested_thread));
}

void nested_tids_deinit(struct nested_tids *tids)
{
	table_deinit(&tids->processes);
	table_deinit(&tids->threads);
}

static void remove_exited(struct nested_tids *tids)
{
	for (uint32_t i = tids->threads.count; i-- > 0;) {
		struct nested_thread thread = *(struct nested_thread *)table_at(&tids->threads, i);

		if (sched_getscheduler(thread.tid) < 0)
			table_remove(&tids->threads, &thread.key);
	}
	for (uint32_t i = tids->processes.count; i-- > 0;) {
		pid_t pid = ((struct nested_process *)table_at(&tids->processes, i))->pid;

		if (sched_getscheduler(pid) < 0)
			table_remove(&tids->processes, &pid);
	}
	tids->live_count = tids->threads.count;
}

void nested_tids_add_process(struct nested_tids *tids, pid_t pid)
{
	uint64_t pid_namespace = task_read_namespace(pid, 0, "ns/pid");
	struct task_status status;

	table_remove(&tids->processes, &pid);
	if (pid_namespace && pid_namespace == tids->own_namespace)
		return;
	if (!task_read_status(pid, pid, &status) || status.inner_pid == status.pid)
		return;
	/* If the namespace cannot be read, assume that the process is alone in it. */
	((struct nested_process *)table_put(&tids->processes, &pid, NULL))->pid_namespace =
		pid_namespace ?: (uint64_t)pid;
}

void nested_tids_add_thread(struct nested_tids *tids, pid_t pid, pid_t tid)
{
	const struct nested_process *process = table_find(&tids->processes, &pid);
	pid_t inner_tid = process ? task_read_inner_tid(pid, tid) : 0;

	if (!inner_tid)
		return;

	struct nested_tid key = { process->pid_namespace, (uint64_t)inner_tid };

	((struct nested_thread *)table_put(&tids->threads, &key, NULL))->tid = tid;
	if (tids->threads.count > 2 * tids->live_count + MIN_PRUNED_COUNT)
		remove_exited(tids);
}

pid_t nested_tids_translate(const struct nested_tids *tids, pid_t viewer, pid_t inner_tid)
{
	const struct nested_process *process = table_find(&tids->processes, &viewer);

	if (!process)
		return inner_tid;

	const struct nested_thread *thread = table_find(
		&tids->threads, &(struct nested_tid){ process->pid_namespace, (uint64_t)inner_tid });

	return thread ? thread->tid : 0;
}
