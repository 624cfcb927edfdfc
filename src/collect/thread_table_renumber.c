/* SPDX-License-Identifier: GPL-3.0-or-later */
/* When the profile is compacted, every id that the thread table holds is replaced by its copy's. */
#include <string.h>

#include "collect/thread_table.h"
#include "profile/memo.h"

static void renumber_names(struct thread *names, struct copier *copier)
{
	copier_renumber(copier, ENTRY_STRING, &names->name);
	copier_renumber(copier, ENTRY_STRING, &names->runtime_name);
	copier_renumber(copier, ENTRY_STRING, &names->process_name);
	copier_renumber(copier, ENTRY_STRING, &names->cmdline);
	copier_renumber(copier, ENTRY_STACK, &names->ancestors);
}

static void renumber_thread(struct tracked_thread *thread, struct copier *copier)
{
	renumber_names(&thread->entry, copier);
	copier_renumber(copier, ENTRY_STRING, &thread->runtime_name);
	copier_renumber(copier, ENTRY_THREAD, &thread->id);
	copier_renumber(copier, ENTRY_ACTIVITY, &thread->activity);
	copier_renumber(copier, ENTRY_STACK, &thread->stack);
	copier_renumber(copier, ENTRY_STACK, &thread->run_stack);
	copier_renumber(copier, ENTRY_STACK, &thread->queued_stack);
	copier_renumber(copier, ENTRY_STACK, &thread->run_kernel_stack);
	time_account_renumber(&thread->account, copier);
	profile_set_status(thread->process->table->profile, thread->id, thread->activity, thread->ran);
}

static void renumber_truncated(struct thread_table *table, const struct copier *copier)
{
	__typeof__(table->truncated) old = table->truncated;

	memset(&table->truncated, 0, sizeof(old));
	for (stack_id stack = 0; stack < old.count; stack++) {
		stack_id copy = old.items[stack] ? copier_find(copier, ENTRY_STACK, stack) : 0;

		if (copy)
			*memo_at(&table->truncated, copy) = true;
	}
	array_deinit(&old);
}

void thread_table_renumber(struct thread_table *table, struct copier *copier)
{
	struct tracked_process *process;
	struct tracked_thread *thread;

	symbolizer_forget(table->symbolizer);
	unwinder_forget(symbolizer_unwinder(table->symbolizer));
	account_config_forget_ids(&table->accounting);
	copier_renumber(copier, ENTRY_STACK, &table->lost);
	copier_renumber(copier, ENTRY_STACK, &table->running);
	LIST_FOREACH(thread, &table->threads, link)
		renumber_thread(thread, copier);
	if (table->blame)
		blame_renumber(table->blame, copier);
	LIST_FOREACH(process, &table->processes, link) {
		renumber_names(&process->names, copier);
		if (process->tasks)
			runtime_tasks_renumber(process->tasks, copier);
	}
	renumber_truncated(table, copier);
}
