/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/registry.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "process/task.h"

#define HALF_LIFE_NS NS_PER_S
#define RANKING_LIFE_NS (100 * NS_PER_MS)

/* A thread that is seen in a new wait has run too, but perhaps only for a moment, so it scores less. */
enum { SCORE_FOR_RUNNING = 256, SCORE_FOR_WAKING = 16 };

/* Each thread is entered under namespace 0, and a thread in a nested namespace under that too. */
struct registry_tid_entry {
	struct registry_tid_key {
		uint64_t pid_namespace, tid;
	} key;
	struct registry_thread *thread;
};

void registry_init(struct registry *registry)
{
	*registry = (struct registry){ 0 };
	table_init(&registry->processes, sizeof(uint64_t), sizeof(struct registry_pid_entry));
	table_init(&registry->threads, sizeof(struct registry_tid_key), sizeof(struct registry_tid_entry));
}

void registry_deinit(struct registry *registry)
{
	table_deinit(&registry->processes);
	table_deinit(&registry->threads);
}

static struct registry_thread *find_thread(const struct registry *registry, uint64_t pid_namespace, pid_t tid)
{
	const struct registry_tid_entry *entry =
		table_find(&registry->threads, &(struct registry_tid_key){ pid_namespace, (uint64_t)tid });

	return entry ? entry->thread : NULL;
}

static void enter_thread(struct registry *registry, uint64_t pid_namespace, pid_t tid,
			 struct registry_thread *thread)
{
	struct registry_tid_entry *entry = table_put(
		&registry->threads, &(struct registry_tid_key){ pid_namespace, (uint64_t)tid }, NULL);

	entry->thread = thread;
}

/* Leaves the entry alone if the id has already been reused by another thread. */
static void remove_thread(struct registry *registry, uint64_t pid_namespace, pid_t tid,
			  const struct registry_thread *thread)
{
	if (find_thread(registry, pid_namespace, tid) == thread)
		table_remove(&registry->threads, &(struct registry_tid_key){ pid_namespace, (uint64_t)tid });
}

static struct registry_process *create_process(struct registry *registry, const struct registry_thread *first)
{
	struct registry_process *process = xmalloc(sizeof(*process));
	struct task_status status;
	struct task_stat stat;

	*process = (struct registry_process){ .pid = first->pid, .serial = ++registry->serial };
	if (!task_read_status(first->pid, first->tid, &status) || !task_read_stat(first->pid, 0, &stat))
		return process;
	process->parent = status.parent;
	process->start_ticks = stat.start_ticks;
	if (status.inner_pid != status.pid || status.inner_tid != first->tid) {
		/* If the namespace cannot be read, assume that the process is alone in it. */
		process->pid_namespace =
			task_read_namespace(first->pid, first->tid, "ns/pid") ?: process->serial;
	}
	return process;
}

void registry_add(struct registry *registry, struct registry_thread *thread)
{
	struct registry_pid_entry *entry =
		table_put(&registry->processes, &(uint64_t){ (uint64_t)thread->pid }, NULL);

	if (!entry->process)
		entry->process = create_process(registry, thread);

	struct registry_process *process = entry->process;

	thread->process = process;
	thread->index = process->threads.count;
	array_push(&process->threads, thread);
	process->ranked_ns = 0;
	enter_thread(registry, 0, thread->tid, thread);
	thread->inner_tid = process->pid_namespace ? task_read_inner_tid(thread->pid, thread->tid) : 0;
	if (thread->inner_tid)
		enter_thread(registry, process->pid_namespace, thread->inner_tid, thread);
}

void registry_remove(struct registry *registry, struct registry_thread *thread)
{
	struct registry_process *process = thread->process;

	remove_thread(registry, 0, thread->tid, thread);
	remove_thread(registry, process->pid_namespace, thread->inner_tid, thread);
	(*array_last(&process->threads))->index = thread->index;
	array_swap_out(&process->threads, thread->index);
	process->ranked_ns = 0;
	thread->process = NULL;
	if (process->threads.count)
		return;
	table_remove(&registry->processes, &(uint64_t){ (uint64_t)process->pid });
	array_deinit(&process->threads);
	free(process);
}

struct registry_process *registry_find_process(const struct registry *registry, pid_t pid)
{
	const struct registry_pid_entry *entry =
		table_find(&registry->processes, &(uint64_t){ (uint64_t)pid });

	return entry ? entry->process : NULL;
}

struct registry_thread *registry_find_thread(const struct registry *registry, pid_t tid)
{
	return find_thread(registry, 0, tid);
}

struct registry_thread *registry_inner_thread(const struct registry *registry,
					      const struct registry_process *viewer, pid_t inner_tid)
{
	return find_thread(registry, viewer->pid_namespace, inner_tid);
}

bool registry_is_younger(const struct registry_process *a, const struct registry_process *b)
{
	return a->start_ticks != b->start_ticks ? a->start_ticks > b->start_ticks : a->pid > b->pid;
}

uint64_t registry_busy_score(const struct registry_thread *thread, int64_t now_ns)
{
	return thread->busy_score >> CLAMP(now_ns / HALF_LIFE_NS - thread->score_epoch, 0, 63);
}

void registry_count_sample(struct registry_thread *thread, bool running, int64_t now_ns)
{
	thread->busy_score =
		registry_busy_score(thread, now_ns) + (running ? SCORE_FOR_RUNNING : SCORE_FOR_WAKING);
	thread->score_epoch = now_ns / HALF_LIFE_NS;
}

bool registry_has_slept_since(const struct registry_process *process, int64_t time_ns)
{
	array_each(thread, &process->threads)
		if ((*thread)->running || (*thread)->sampled_ns > time_ns)
			return false;
	return true;
}

struct registry_thread *registry_sole_worker(const struct registry_process *process,
					     const struct registry_thread *except)
{
	struct registry_thread *found = NULL;

	array_each(thread, &process->threads) {
		if (*thread == except ||
		    (process->threads.count > 1 && (*thread)->role == SERVER_ROLE_ACCEPTING))
			continue;
		if (found)
			return NULL;
		found = *thread;
	}
	return found;
}

static bool is_busier(const struct registry_thread *a, const struct registry_thread *b, int64_t now_ns)
{
	if (!b)
		return true;

	uint64_t busy_score = registry_busy_score(a, now_ns), other = registry_busy_score(b, now_ns);

	return busy_score != other ? busy_score > other : a->tid < b->tid;
}

struct registry_thread *registry_busiest(struct registry_process *process, int64_t now_ns)
{
	if (process->ranked_ns && now_ns - process->ranked_ns <= RANKING_LIFE_NS)
		return process->busiest;
	process->busiest = NULL;
	process->ranked_ns = now_ns;
	array_each(thread, &process->threads)
		if (is_busier(*thread, process->busiest, now_ns))
			process->busiest = *thread;
	return process->busiest;
}
