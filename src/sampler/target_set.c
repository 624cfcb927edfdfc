/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/target_set.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "process/stuck.h"
#include "sampler/exited_cpu.h"
#include "sampler/interrupts.h"
#include "sampler/perf_sampling.h"
#include "sampler/target_thread.h"

/* A process's `stat` sums over its threads, so the more it has, the less often that is read. */
#define CPU_READ_NS (100 * NS_PER_MS)
#define CPU_READ_NS_PER_THREAD (2 * NS_PER_MS)

enum {
	CMDLINE_SIZE = 4096,
	LONG_LIST = 256,   /* from this many threads on, only the end of a `task` directory is read */
	LIST_OVERLAP = 32, /* entries before that end: exits not yet noticed have moved it forward */
};

void target_set_init(struct sampler_state *sampler)
{
	table_init(&sampler->threads, sizeof(pid_t), sizeof(struct target_entry));
	table_init(&sampler->processes, sizeof(pid_t), sizeof(struct target_entry));
	table_init(&sampler->programs, offsetof(struct target_program, learnt_ns),
		   sizeof(struct target_program));
	TAILQ_INIT(&sampler->fresh);
	TAILQ_INIT(&sampler->hot);
}

void target_set_deinit(struct sampler_state *sampler)
{
	table_deinit(&sampler->threads);
	table_deinit(&sampler->processes);
	table_deinit(&sampler->programs);
	array_deinit(&sampler->discovery.names.listed);
	array_deinit(&sampler->discovery.names.young);
}

static struct target_thread_list *list_of(struct sampler_state *sampler, const struct target_thread *thread)
{
	if (thread->tier == TIER_COLD)
		return &thread->process->cold;
	return thread->tier == TIER_HOT ? &sampler->hot : &sampler->fresh;
}

static void count_tier(struct sampler_state *sampler, const struct target_thread *thread, size_t change)
{
	if (thread->tier == TIER_HOT)
		sampler->hot_count += change;
	if (thread->tier == TIER_COLD) {
		sampler->cold_count += change;
		thread->process->cold_count += change;
	}
}

static void unlist(struct sampler_state *sampler, struct target_thread *thread)
{
	struct target_thread_list *list = list_of(sampler, thread);

	TAILQ_REMOVE(list, thread, link);
	count_tier(sampler, thread, (size_t)-1);
}

void target_set_move(struct sampler_state *sampler, struct target_thread *thread, enum scan_tier tier)
{
	unlist(sampler, thread);
	thread->tier = tier;

	struct target_thread_list *list = list_of(sampler, thread);

	TAILQ_INSERT_TAIL(list, thread, link);
	count_tier(sampler, thread, 1);
}

void target_set_move_to_front(struct sampler_state *sampler, struct target_thread *thread)
{
	struct target_thread_list *list = list_of(sampler, thread);

	TAILQ_REMOVE(list, thread, link);
	TAILQ_INSERT_HEAD(list, thread, link);
}

static bool is_first_tick(const struct sampler_state *sampler)
{
	return sampler->counts.ticks == 0;
}

static void add_thread(struct sampler_state *sampler, struct target_process *process, pid_t tid)
{
	struct target_thread *thread = xmalloc(sizeof(*thread));
	struct target_entry *entry = table_put(&sampler->threads, &tid, NULL);
	/* The thread was born at some time since the last tick; the midpoint is right on average. */
	int64_t born_ns = is_first_tick(sampler) ? sampler->start_ns :
						   (sampler->previous_tick_ns + sampler->tick_ns) / 2;
	bool born = sampler->command ||
		    !(is_first_tick(sampler) || (process->is_older && process->found_ns == sampler->tick_ns));

	*thread = (struct target_thread){ .tid = tid,
					  .process = process,
					  .born = born,
					  .tier = TIER_FRESH,
					  .state = TARGET_NEW,
					  .last.valid_until_ns = born_ns,
					  .ran = born,
					  .name_checked = is_first_tick(sampler) && !sampler->command };
	entry->target = thread;
	TAILQ_INSERT_TAIL(&sampler->fresh, thread, link);
	process->thread_count++;
}

static bool is_alive(pid_t pid, pid_t tid)
{
	struct task_stat stat;

	return task_read_stat(pid, tid, &stat) && stat.state != 'Z' && stat.state != 'X';
}

static void add_listed(struct sampler_state *sampler, struct target_process *process, int fd, size_t skip)
{
	/* A dead leader stays listed (leader_exits.c), and its id lives again if a sibling calls exec. */
	bool leader_dead = process->leader_dead && !is_alive(process->pid, process->pid);
	pid_list tids = { 0 };

	process->leader_dead = leader_dead;
	proc_list_ids(fd, skip, &tids);
	array_each(tid, &tids)
		if (!sampler_state_thread(sampler, *tid) && !(leader_dead && *tid == process->pid))
			add_thread(sampler, process, *tid);
	array_deinit(&tids);
}

/* How many of a process's threads are not known yet.  `task` has a link for each thread, and two more. */
static long missing_threads(const struct target_process *process, int fd)
{
	struct stat directory;

	if (fstat(fd, &directory))
		return 0;
	return (long)directory.st_nlink - 2 - (long)process->thread_count - process->leader_dead;
}

void target_set_list_threads(struct sampler_state *sampler, struct target_process *process)
{
	if (!process->task_dir.open)
		fd_cache_open(&sampler->files, &process->task_dir, process->pid, 0, "task");

	AUTO_CLOSE int temporary = process->task_dir.open ? -1 : proc_open(process->pid, 0, "task");
	int fd = process->task_dir.open ? process->task_dir.fd : temporary;

	if (missing_threads(process, fd) <= 0 && process->thread_count && !process->needs_listing)
		return;
	if (process->thread_count < LONG_LIST) {
		process->needs_listing = false;
		add_listed(sampler, process, fd, 0);
		return;
	}

	int64_t began_ns = clock_thread_cpu_ns();

	/* The kernel lists threads in the order of their birth. */
	add_listed(sampler, process, fd, process->thread_count - LIST_OVERLAP);
	process->needs_listing = missing_threads(process, fd) > 0;
	if (process->needs_listing &&
	    token_bucket_left(&sampler->budget.thread_lists, sampler->tick_ns) > 0) {
		process->needs_listing = false;
		add_listed(sampler, process, fd, 0);
	}
	token_bucket_spend(&sampler->budget.thread_lists, clock_thread_cpu_ns() - began_ns);
}

static void report_names(struct sampler_state *sampler, struct target_process *process, const char *cmdline,
			 void *parent)
{
	struct event event = { .kind = EVENT_NAMES,
			       .time_ns = sampler->tick_ns,
			       .owner = process->owner,
			       .text = xstrdup(cmdline),
			       .names.parent = parent };

	memcpy(event.names.name, process->name, sizeof(process->name));
	event_queue_push(&sampler->events, &event);
}

static uint64_t cpu_ticks_of(const struct task_stat *stat)
{
	return stat->cpu_ticks + stat->reaped_cpu_ticks;
}

/*
 * Whether the process ran unwatched before it became a target, as one that is found by its name or that joins
 * the cgroup has, and so have the children that it brings along.
 */
static bool is_older(const struct sampler_state *sampler, const struct target_process *parent,
		     const struct task_stat *stat)
{
	int64_t clock_tick_ns = task_clock_tick_ns();
	int64_t boot_ns = clock_now_ns() - clock_read_ns(CLOCK_BOOTTIME);
	int64_t started_by_ns = boot_ns + (int64_t)(stat->start_ticks + 1) * clock_tick_ns;

	if (sampler->command || is_first_tick(sampler))
		return !sampler->command;
	if (parent)
		return parent->is_older && started_by_ns < parent->found_ns;
	return (sampler->cgroup || sampler->names.count) && started_by_ns < sampler->previous_tick_ns;
}

/* A command and its orphans have an exit signal.  See wakers/disarmer.c. */
static bool is_own_helper(const struct task_stat *stat)
{
	return stat->parent == getpid() && !stat->exit_signal;
}

void target_set_add_process(struct sampler_state *sampler, pid_t pid, bool is_root)
{
	struct target_thread *same_id = sampler_state_thread(sampler, pid);
	struct task_stat stat;

	if (sampler_state_process(sampler, pid) || pid == getpid() || !task_read_stat(pid, 0, &stat) ||
	    stat.kernel_thread || is_own_helper(&stat) || (stat.state == 'Z' && stat.threads <= 1))
		return;
	/* The new process has the id of a thread whose exit has not been noticed yet. */
	if (same_id)
		target_set_drop(sampler, same_id, (same_id->last.valid_until_ns + sampler->tick_ns) / 2);

	const struct target_process *parent = sampler_state_process(sampler, stat.parent);
	struct target_process *process = xmalloc(sizeof(*process));
	struct target_entry *entry = table_put(&sampler->processes, &pid, NULL);

	*process = (struct target_process){ .pid = pid,
					    .owner = sampler->options.hooks.process_found(
						    sampler->options.hooks.context, pid),
					    .parent = stat.parent,
					    .is_root = is_root,
					    .is_older = is_older(sampler, parent, &stat),
					    .leader_dead = stat.state == 'Z',
					    .found_ns = sampler->tick_ns,
					    .cpu_read_ns = sampler->tick_ns,
					    .start_ticks = stat.start_ticks,
					    .cpu_ticks = cpu_ticks_of(&stat) };
	entry->target = process;
	sampler->root_count += is_root;
	memcpy(process->name, stat.name, sizeof(stat.name));
	TAILQ_INIT(&process->cold);
	if (process->is_older) {
		sampler->target_cpu_ticks -= (int64_t)process->cpu_ticks;
		exited_cpu_begin(process, &stat);
	}
	report_names(sampler, process, "", parent ? parent->owner : NULL);
	if (stat.threads == 1)
		add_thread(sampler, process, pid);
	else
		target_set_list_threads(sampler, process);
	target_set_check_names(sampler, process, pid, true);
}

/* False if the process's `stat` cannot be read.  The run times of its threads are then added instead. */
static bool update_cpu_ticks(const struct sampler_state *sampler, struct target_process *process)
{
	struct task_stat stat;
	bool read = !process->stuck_workers && task_read_stat(process->pid, 0, &stat);

	if (read) {
		process->cpu_ticks = MAX(process->cpu_ticks, cpu_ticks_of(&stat));
		process->parent = stat.parent;
	} else {
		int64_t ran_ns = process->watched_run_ns - process->cpu_read_run_ns;

		process->cpu_ticks += (uint64_t)(ran_ns / task_clock_tick_ns());
	}
	process->cpu_read_ns = sampler->tick_ns;
	process->cpu_read_run_ns = process->watched_run_ns;
	return read;
}

/* Whether the process's CPU time will show in that of a watched parent, or of wprof, which reaps it. */
static bool parent_counts_cpu(const struct sampler_state *sampler, const struct target_process *process)
{
	return sampler->command || sampler_state_process(sampler, process->parent);
}

void target_set_check_names(struct sampler_state *sampler, struct target_process *process, pid_t tid,
			    bool new_program)
{
	const struct target_thread *leader = sampler_state_thread(sampler, process->pid);
	bool renamed = leader && leader->name[0] && strcmp(leader->name, process->name) != 0;
	bool due = sampler->tick_ns >= process->cmdline_due_ns;
	char cmdline[CMDLINE_SIZE];

	if (process->stuck_workers ||
	    !(new_program || renamed || due || process->rewrites_cmdline || sampler->options.fresh_cmdlines))
		return;
	if (due) {
		/* Programs tend to rewrite their command line early, so the interval grows with age. */
		int64_t age_ns = sampler->tick_ns - process->found_ns;

		process->cmdline_due_ns = sampler->tick_ns + CLAMP(age_ns, 1, NS_PER_S);
		if (!sampler->command &&
		    sampler->tick_ns - process->cpu_read_ns >
			    CPU_READ_NS + CPU_READ_NS_PER_THREAD * (int64_t)process->thread_count)
			update_cpu_ticks(sampler, process);
	}
	target_thread_read_cmdline(sampler, process->pid, tid, cmdline, sizeof(cmdline));

	uint64_t hash = hash_bytes(cmdline, strlen(cmdline));

	/* In the middle of an exec the command line is empty: try again soon. */
	if (!cmdline[0])
		process->cmdline_due_ns = 0;
	else if (hash != process->cmdline_hash || renamed) {
		if (renamed)
			memcpy(process->name, leader->name, sizeof(process->name));
		process->rewrites_cmdline = process->cmdline_hash && !new_program && !renamed;
		process->cmdline_hash = hash;
		report_names(sampler, process, cmdline, NULL);
	}
}

static void drop(struct sampler_state *sampler, struct target_thread *thread, struct thread_end end)
{
	struct target_process *process = thread->process;

	perf_sampling_finish(sampler, thread);
	interrupts_forget(sampler, thread);
	end.timing.times = thread->proc.times;
	end.timing.unchanged_ns = MIN(thread->last.valid_until_ns, end.timing.time_ns);
	if (thread->owner)
		event_queue_push(&sampler->events, &(struct event){ .kind = EVENT_THREAD_GONE,
								    .time_ns = end.timing.time_ns,
								    .owner = thread->owner,
								    .end = end });
	fd_cache_close(&sampler->files, &thread->proc.schedstat);
	target_thread_close_files(sampler, thread);
	unlist(sampler, thread);
	table_remove(&sampler->threads, &thread->tid);
	process->thread_count--;
	process->leader_dead |= thread->tid == process->pid;
	process->needs_listing = true;
	sampler->needs_pruning = true;
	free(thread);
}

void target_set_drop(struct sampler_state *sampler, struct target_thread *thread, int64_t end_ns)
{
	bool counted = exited_cpu_note_thread(sampler, thread);

	drop(sampler, thread,
	     (struct thread_end){ { .time_ns = end_ns }, counted ? END_COUNTED : END_UNCOUNTED });
}

static void remove_process(struct sampler_state *sampler, struct target_process *process)
{
	if (sampler->options.hooks.process_gone)
		sampler->options.hooks.process_gone(process->owner);
	event_queue_push(&sampler->events, &(struct event){ .kind = EVENT_PROCESS_GONE,
							    .time_ns = sampler->tick_ns,
							    .owner = process->owner });
	table_remove(&sampler->processes, &process->pid);
	sampler->root_count -= process->is_root;
	sampler->process_removed = true;
	fd_cache_close(&sampler->files, &process->task_dir);
	stuck_forget(process->pid);
	maps_release(process->maps);
	free(process);
}

/* An exec by a thread other than the leader ends every id but the leader's (exec_chain.c). */
static bool lives_on(struct sampler_state *sampler, struct target_process *process)
{
	struct task_stat stat;

	if (!task_read_stat(process->pid, 0, &stat) || (stat.state == 'Z' && stat.threads <= 1) ||
	    stat.start_ticks != process->start_ticks)
		return false;
	target_set_list_threads(sampler, process);
	return true;
}

void target_set_prune(struct sampler_state *sampler)
{
	if (!sampler->needs_pruning)
		return;
	sampler->needs_pruning = false;
	for (uint32_t i = sampler->processes.count; i-- > 0;) {
		struct target_process *process = sampler_state_at(&sampler->processes, i);

		/* A thread that has gone may have left a successor. */
		if (process->thread_count && process->needs_listing)
			target_set_list_threads(sampler, process);
		if (process->thread_count)
			continue;
		if (lives_on(sampler, process)) {
			sampler->needs_pruning = true;
			continue;
		}
		if (!parent_counts_cpu(sampler, process)) {
			update_cpu_ticks(sampler, process);
			sampler->target_cpu_ticks += (int64_t)process->cpu_ticks;
		}
		exited_cpu_note_process(sampler, process);
		remove_process(sampler, process);
	}
}

/* A thread that no visit has reached still gets its time, as lost. */
static void report_unvisited(struct sampler_state *sampler)
{
	struct target_thread *thread;
	int64_t count = 0;

	TAILQ_FOREACH(thread, &sampler->fresh, link) {
		if (thread->state != TARGET_NEW)
			continue;
		count++;
		thread->owner = sampler->options.hooks.thread_found(thread->process->owner, thread->tid);
		memcpy(thread->name, thread->process->name, sizeof(thread->name));
		target_thread_change(thread, CHANGE_EXPIRED);
		target_thread_report(sampler, thread, CHANGE_BLOCKED,
				     (struct sample){ .timing = { SAMPLE_BLOCKED, sampler->tick_ns },
						      .call = "unknown",
						      .stack = STACK_LOST },
				     NULL);
	}
	if (count)
		sampler_state_tell(
			sampler,
			"the run ended before %s could be read, so that time is [lost]; a longer run would reach them",
			text_counted(count, "thread").text);
}

/* A hot thread may have been skipped by the last ticks, so its times are read once more. */
static void drop_alive(struct sampler_state *sampler, struct target_thread *thread)
{
	const struct task_times before = thread->proc.times;
	bool read = thread->tier == TIER_HOT && sampler->has_schedstat &&
		    target_thread_read_times(sampler, thread);

	if (target_state_is_asleep(thread->state) &&
	    (!read || thread->proc.times.timeslices == before.timeslices))
		target_thread_confirm(thread, sampler->tick_ns);
	drop(sampler, thread, (struct thread_end){ { .time_ns = sampler->tick_ns }, END_ALIVE });
}

void target_set_list_all(struct sampler_state *sampler)
{
	table_each(struct target_entry, entry, &sampler->processes) {
		struct target_process *process = entry->target;

		if (!process->needs_listing || process->stuck_workers)
			continue;

		AUTO_CLOSE int fd = proc_open(process->pid, 0, "task");

		add_listed(sampler, process, fd, 0);
	}
}

void target_set_clear(struct sampler_state *sampler)
{
	report_unvisited(sampler);
	while (sampler->threads.count)
		drop_alive(sampler, sampler_state_at(&sampler->threads, sampler->threads.count - 1));
	while (sampler->processes.count) {
		struct target_process *process =
			sampler_state_at(&sampler->processes, sampler->processes.count - 1);

		if (update_cpu_ticks(sampler, process) || !parent_counts_cpu(sampler, process))
			sampler->target_cpu_ticks += (int64_t)process->cpu_ticks;
		remove_process(sampler, process);
	}
}
