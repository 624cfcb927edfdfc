/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/hooks.h"

#include "base/alloc.h"

static void *process_found(void *context, pid_t pid)
{
	struct thread_table *table = context;
	struct tracked_process process = {
		table, pid, unwind_process_create(symbolizer_unwinder(table->symbolizer), pid)
	};

	return xmemdup(&process, sizeof(process));
}

static void *thread_found(void *owner, pid_t tid)
{
	struct tracked_process *process = owner;
	struct tracked_thread *thread = xmalloc(sizeof(*thread));

	*thread = (struct tracked_thread){ process, tid, unwind_thread_create(process->unwind) };
	if (process->table->blame)
		thread->blame = blame_thread_create(process->table->blame, process->pid, tid,
						    unwind_process_space(process->unwind), thread);
	return thread;
}

static void copy_stack(void *owner, struct snapshot *snapshot)
{
	const struct tracked_thread *thread = owner;

	unwind_copy_stack(thread->unwind, snapshot);
}

static void *probe_blocked(void *owner, const struct snapshot *snapshot)
{
	const struct tracked_thread *thread = owner;
	struct blame *blame = thread->process->table->blame;

	return blame ? blame_probe_wait(blame_get_probe(blame), snapshot) : NULL;
}

static void *probe_tick(void *context)
{
	const struct thread_table *table = context;

	return table->blame ? blame_probe_owners(blame_get_probe(table->blame)) : NULL;
}

struct sampler_hooks hooks_for(struct thread_table *table)
{
	return (struct sampler_hooks){ process_found, thread_found, copy_stack,
				       probe_blocked, probe_tick,   table };
}
