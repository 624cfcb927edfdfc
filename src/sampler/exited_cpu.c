/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/exited_cpu.h"

#include <unistd.h>

#include "base/clock.h"

/* What the process and the children that it has reaped have used; or -1. */
static int64_t read_total_ns(const struct target_process *process, const struct task_stat *stat)
{
	clockid_t clock;
	int64_t own_ns = clock_getcpuclockid(process->pid, &clock) ? -1 : clock_read_ns(clock);

	return own_ns < 0 ? -1 : own_ns + (int64_t)stat->reaped_cpu_ticks * task_clock_tick_ns();
}

void exited_cpu_begin(struct target_process *process, const struct task_stat *stat)
{
	process->exits.explained_ns = read_total_ns(process, stat);
}

static struct target_process *reaper_of(const struct sampler_state *sampler,
					const struct target_process *process)
{
	struct target_process *parent = sampler_state_process(sampler, process->parent);

	return parent && !parent->ignores_children ? parent : NULL;
}

bool exited_cpu_note_thread(struct sampler_state *sampler, const struct target_thread *thread)
{
	thread->process->exits.due = sampler->exits_due = true;
	return thread->process->thread_count > 1 || reaper_of(sampler, thread->process);
}

void exited_cpu_note_process(struct sampler_state *sampler, const struct target_process *process)
{
	struct target_process *parent = reaper_of(sampler, process);

	if (!parent)
		return;
	parent->exits.explained_ns += process->exits.explained_ns + process->watched_run_ns;
	parent->exits.due = sampler->exits_due = true;
}

/* A total can fall short for a while, as when a child has not been reaped yet.  It is left to catch up. */
static void collect_from(struct sampler_state *sampler, struct target_process *process)
{
	struct task_stat stat;

	/* The leader's `stat` is cheaper than the process's, and has the same times of children. */
	if (process->stuck_workers || !task_read_stat(process->pid, process->pid, &stat))
		return;

	int64_t left_ns =
		read_total_ns(process, &stat) - process->watched_run_ns - process->exits.explained_ns;

	process->exits.explained_ns += MAX(left_ns, 0);
	sampler->counts.exited_run_ns += MAX(left_ns, 0);
}

void exited_cpu_collect(struct sampler_state *sampler)
{
	if (!sampler->exits_due || !sampler->has_schedstat ||
	    sampler->tick_ns < sampler->budget.exits.ready_ns)
		return;

	int64_t began_ns = clock_thread_cpu_ns();

	table_each(struct target_entry, entry, &sampler->processes) {
		struct target_process *process = entry->target;

		if (process->exits.due)
			collect_from(sampler, process);
		process->exits.due = false;
	}
	sampler->exits_due = false;
	token_bucket_charge(&sampler->budget.exits, sampler->tick_ns, clock_thread_cpu_ns() - began_ns);
}
