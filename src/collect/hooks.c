/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/hooks.h"

#include "base/alloc.h"
#include "collect/wake_join.h"

static void *process_found(void *context, pid_t pid)
{
	struct thread_table *table = context;
	struct tracked_process process = {
		table, pid, unwind_process_create(symbolizer_unwinder(table->symbolizer), pid)
	};

	if (table->blame)
		blame_probe_add_process(blame_get_probe(table->blame), pid);
	return xmemdup(&process, sizeof(process));
}

static void process_gone(void *owner)
{
	const struct tracked_process *process = owner;

	if (process->table->blame)
		owner_poll_remove_process(&blame_get_probe(process->table->blame)->owners, process->pid);
}

static void *thread_found(void *owner, pid_t tid)
{
	struct tracked_process *process = owner;
	struct blame *blame = process->table->blame;

	if (blame)
		blame_probe_add_thread(blame_get_probe(blame), process->pid, tid);

	struct tracked_thread *thread = xmalloc(sizeof(*thread));

	*thread = (struct tracked_thread){ process, tid, unwind_thread_create(process->unwind) };
	if (blame)
		thread->blame = blame_thread_create(blame, process->pid, tid,
						    unwind_process_space(process->unwind), thread);
	return thread;
}

static void copy_stack(void *owner, struct snapshot *snapshot)
{
	const struct tracked_thread *thread = owner;
	struct blame *blame = thread->process->table->blame;

	unwind_copy_stack(thread->unwind, snapshot);
	if (blame)
		owner_poll_attach_held(&blame_get_probe(blame)->owners, snapshot);
}

static void finish_copy(void *owner, struct snapshot *snapshot)
{
	const struct tracked_thread *thread = owner;

	unwind_finish_copy(thread->unwind, snapshot);
}

static void *probe_blocked(void *owner, const struct snapshot *snapshot)
{
	const struct tracked_thread *thread = owner;
	struct blame *blame = thread->process->table->blame;
	struct runtime_wait wait;

	if (!blame)
		return NULL;

	struct blame_probe *probe = blame_get_probe(blame);
	bool explained = probe->resources && unwind_explain_wait(thread->unwind, snapshot, &wait);
	struct probe_data *data = blame_probe_wait(probe, snapshot, explained ? &wait : NULL);
	const struct wake_join *wakers = thread->process->table->wakers;

	if (wakers && data)
		wake_join_note_probe(wakers, snapshot, data);
	return data;
}

static pid_t next_lock_owner(void *context, bool added, bool *unsampled)
{
	const struct thread_table *table = context;

	return table->blame ? owner_poll_next(&blame_get_probe(table->blame)->owners, added, unsampled) : 0;
}

static void *probe_tick(void *context)
{
	const struct thread_table *table = context;

	return table->blame ? owner_poll_end_tick(&blame_get_probe(table->blame)->owners) : NULL;
}

static bool needs_stop(void *owner)
{
	const struct tracked_process *process = owner;

	return unwind_process_needs_stop(process->unwind);
}

static enum stop_advice advise_stop(void *owner)
{
	const struct tracked_thread *thread = owner;

	return unwind_advise_stop(thread->unwind, thread->tid);
}

struct sampler_hooks hooks_for(struct thread_table *table)
{
	return (struct sampler_hooks){
		.process_found = process_found,
		.thread_found = thread_found,
		.process_gone = process_gone,
		.copy_stack = copy_stack,
		.finish_copy = finish_copy,
		.probe_blocked = probe_blocked,
		.probe_tick = probe_tick,
		.next_lock_owner = next_lock_owner,
		.needs_stop = needs_stop,
		.advise_stop = advise_stop,
		.context = table,
	};
}
