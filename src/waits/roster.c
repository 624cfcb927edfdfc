/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/roster.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "process/proc.h"
#include "process/task.h"
#include "waits/descriptor.h"

#define HALF_LIFE_NS NS_PER_S
#define RANKING_LIFE_NS (100 * NS_PER_MS)

/* A thread that is seen in a new wait has run too, but perhaps only for a moment. */
enum { EFFORT_OF_RUNNING = 256, EFFORT_OF_WAKING = 16 };

/* Each thread is entered under namespace 0, and a thread in a nested namespace under that too. */
struct thread_entry {
	struct thread_key {
		uint64_t pid_namespace, tid;
	} key;
	struct roster_thread *thread;
};

void roster_init(struct roster *roster)
{
	*roster = (struct roster){ 0 };
	table_init(&roster->processes, sizeof(uint64_t), sizeof(struct roster_entry));
	table_init(&roster->threads, sizeof(struct thread_key), sizeof(struct thread_entry));
}

void roster_deinit(struct roster *roster)
{
	table_deinit(&roster->processes);
	table_deinit(&roster->threads);
}

static struct roster_thread *find_thread(const struct roster *roster, uint64_t pid_namespace, pid_t tid)
{
	const struct thread_entry *entry =
		table_find(&roster->threads, &(struct thread_key){ pid_namespace, (uint64_t)tid });

	return entry ? entry->thread : NULL;
}

static void enter_thread(struct roster *roster, uint64_t pid_namespace, pid_t tid,
			 struct roster_thread *thread)
{
	struct thread_entry *entry =
		table_put(&roster->threads, &(struct thread_key){ pid_namespace, (uint64_t)tid }, NULL);

	entry->thread = thread;
}

/* The id may have passed to another thread already. */
static void remove_thread(struct roster *roster, uint64_t pid_namespace, pid_t tid,
			  const struct roster_thread *thread)
{
	if (find_thread(roster, pid_namespace, tid) == thread)
		table_remove(&roster->threads, &(struct thread_key){ pid_namespace, (uint64_t)tid });
}

uint64_t roster_namespace(const struct roster_thread *thread, const char *name)
{
	char text[64];

	proc_read_link(thread->pid, thread->tid, name, text, sizeof(text));
	return descriptor_parse_link(text).inode;
}

static struct roster_process *create_process(struct roster *roster, const struct roster_thread *first)
{
	struct roster_process *process = xmalloc(sizeof(*process));
	struct task_status status;
	struct task_stat stat;

	*process = (struct roster_process){ .pid = first->pid, .serial = ++roster->serial };
	if (!task_read_status(first->pid, first->tid, &status) || !task_read_stat(first->pid, 0, &stat))
		return process;
	process->parent = status.parent;
	process->start_ticks = stat.start_ticks;
	if (status.inner_pid != status.pid || status.inner_tid != first->tid) {
		/* A namespace that cannot be named is taken to be the process's own. */
		process->pid_namespace = roster_namespace(first, "ns/pid") ?: process->serial;
	}
	return process;
}

void roster_join(struct roster *roster, struct roster_thread *thread)
{
	struct roster_entry *entry =
		table_put(&roster->processes, &(uint64_t){ (uint64_t)thread->pid }, NULL);
	struct task_status status;

	if (!entry->process)
		entry->process = create_process(roster, thread);

	struct roster_process *process = entry->process;

	thread->process = process;
	thread->index = process->threads.count;
	array_push(&process->threads, thread);
	process->ranked_ns = 0;
	enter_thread(roster, 0, thread->tid, thread);
	if (process->pid_namespace && task_read_status(thread->pid, thread->tid, &status)) {
		thread->inner_tid = status.inner_tid;
		enter_thread(roster, process->pid_namespace, thread->inner_tid, thread);
	}
}

void roster_leave(struct roster *roster, struct roster_thread *thread)
{
	struct roster_process *process = thread->process;

	remove_thread(roster, 0, thread->tid, thread);
	remove_thread(roster, process->pid_namespace, thread->inner_tid, thread);
	(*array_last(&process->threads))->index = thread->index;
	array_swap_out(&process->threads, thread->index);
	process->ranked_ns = 0;
	thread->process = NULL;
	if (process->threads.count)
		return;
	table_remove(&roster->processes, &(uint64_t){ (uint64_t)process->pid });
	array_deinit(&process->threads);
	free(process);
}

struct roster_process *roster_process(const struct roster *roster, pid_t pid)
{
	const struct roster_entry *entry = table_find(&roster->processes, &(uint64_t){ (uint64_t)pid });

	return entry ? entry->process : NULL;
}

struct roster_thread *roster_thread(const struct roster *roster, pid_t tid)
{
	return find_thread(roster, 0, tid);
}

struct roster_thread *roster_inner_thread(const struct roster *roster, const struct roster_process *viewer,
					  pid_t inner_tid)
{
	return find_thread(roster, viewer->pid_namespace, inner_tid);
}

bool roster_is_younger(const struct roster_process *a, const struct roster_process *b)
{
	return a->start_ticks != b->start_ticks ? a->start_ticks > b->start_ticks : a->pid > b->pid;
}

uint64_t roster_effort(const struct roster_thread *thread, int64_t now_ns)
{
	return thread->effort >> CLAMP(now_ns / HALF_LIFE_NS - thread->effort_epoch, 0, 63);
}

void roster_count_sample(struct roster_thread *thread, bool running, int64_t now_ns)
{
	thread->effort = roster_effort(thread, now_ns) + (running ? EFFORT_OF_RUNNING : EFFORT_OF_WAKING);
	thread->effort_epoch = now_ns / HALF_LIFE_NS;
}

static bool is_busier(const struct roster_thread *a, const struct roster_thread *b, int64_t now_ns)
{
	if (!b)
		return true;

	uint64_t effort = roster_effort(a, now_ns), other = roster_effort(b, now_ns);

	return effort != other ? effort > other : a->tid < b->tid;
}

static void rank_threads(struct roster_process *process, int64_t now_ns)
{
	struct roster_thread **top = process->busiest;

	top[0] = top[1] = NULL;
	array_each(thread, &process->threads) {
		if (is_busier(*thread, top[0], now_ns)) {
			top[1] = top[0];
			top[0] = *thread;
		} else if (is_busier(*thread, top[1], now_ns)) {
			top[1] = *thread;
		}
	}
	process->ranked_ns = now_ns;
}

struct roster_thread *roster_busiest(struct roster_process *process, const struct roster_thread *except,
				     int64_t now_ns)
{
	if (!process->ranked_ns || now_ns - process->ranked_ns > RANKING_LIFE_NS)
		rank_threads(process, now_ns);
	return process->busiest[process->busiest[0] == except];
}
