/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/python/python_process.h"

#include "process/task.h"

pid_t python_process_inner_tid(const struct python_process *process, struct python_thread *thread, pid_t tid)
{
	struct task_status status;

	if (!thread->inner_tid && task_read_status(process->unwind->pid, tid, &status))
		thread->inner_tid = status.inner_tid;
	return thread->inner_tid;
}
