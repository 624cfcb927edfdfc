/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/watchlist.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "sampler/interrupts.h"
#include "sampler/running.h"

enum {
	TITLE_SIZE = 4096,
	LONG_LIST = 256, /* of threads: one that is worth not reading whole */
};

void watchlist_init(struct capture *capture)
{
	table_init(&capture->subjects, sizeof(pid_t), sizeof(struct subject_entry));
	table_init(&capture->processes, sizeof(pid_t), sizeof(struct process_entry));
	TAILQ_INIT(&capture->fresh);
	TAILQ_INIT(&capture->hot);
}

void watchlist_deinit(struct capture *capture)
{
	table_deinit(&capture->subjects);
	table_deinit(&capture->processes);
}

struct subject *watchlist_find_subject(const struct capture *capture, pid_t tid)
{
	const struct subject_entry *entry = table_find(&capture->subjects, &tid);

	return entry ? entry->subject : NULL;
}

struct process *watchlist_find_process(const struct capture *capture, pid_t pid)
{
	const struct process_entry *entry = table_find(&capture->processes, &pid);

	return entry ? entry->process : NULL;
}

static struct subject_list *list_of(struct capture *capture, const struct subject *subject)
{
	if (subject->heat == HEAT_COLD)
		return &subject->process->sleepers.cold;
	return subject->heat == HEAT_HOT ? &capture->hot : &capture->fresh;
}

static void count_heat(struct capture *capture, const struct subject *subject, size_t change)
{
	if (subject->heat == HEAT_HOT)
		capture->hot_count += change;
	if (subject->heat == HEAT_COLD) {
		capture->cold_count += change;
		subject->process->sleepers.count += change;
	}
}

static void unlist(struct capture *capture, struct subject *subject)
{
	struct subject_list *list = list_of(capture, subject);

	TAILQ_REMOVE(list, subject, link);
	count_heat(capture, subject, (size_t)-1);
}

/* The thread goes to the end of its list, also if it keeps its heat. */
void watchlist_set_heat(struct capture *capture, struct subject *subject, enum heat heat)
{
	unlist(capture, subject);
	subject->heat = heat;

	struct subject_list *list = list_of(capture, subject);

	TAILQ_INSERT_TAIL(list, subject, link);
	count_heat(capture, subject, 1);
}

static bool is_first_tick(const struct capture *capture)
{
	return capture->counts.ticks == 0;
}

static void add_subject(struct capture *capture, struct process *process, pid_t tid)
{
	struct subject *subject = xmalloc(sizeof(*subject));
	struct subject_entry *entry = table_put(&capture->subjects, &tid, NULL);

	/* Born at some time since the last tick: the middle is right on average. */
	*subject = (struct subject){ .tid = tid,
				     .process = process,
				     .heat = HEAT_FRESH,
				     .unsafe_to_interrupt = process->spoiled,
				     .verified_ns = (capture->previous_tick_ns + capture->tick_ns) / 2,
				     .ran = capture->command || !is_first_tick(capture),
				     .name_checked = is_first_tick(capture) && !capture->command };
	if (is_first_tick(capture))
		subject->verified_ns = capture->start_ns;
	entry->subject = subject;
	TAILQ_INSERT_TAIL(&capture->fresh, subject, link);
	process->thread_count++;
}

static bool is_alive(pid_t pid, pid_t tid)
{
	struct task_stat stat;

	return task_read_stat(pid, tid, &stat) && stat.state != 'Z' && stat.state != 'X';
}

static void add_listed(struct capture *capture, struct process *process, int fd, size_t skip)
{
	/* A leader stays listed when it is dead, and comes back to life if another thread calls exec. */
	bool leader_dead = process->leader_dead && !is_alive(process->pid, process->pid);
	pid_list tids = { 0 };

	process->leader_dead = leader_dead;
	proc_list_ids(fd, skip, &tids);
	array_each(tid, &tids)
		if (!watchlist_find_subject(capture, *tid) && !(leader_dead && *tid == process->pid))
			add_subject(capture, process, *tid);
	array_deinit(&tids);
}

/* How many threads the kernel has beyond those that we know.  The directory's link count follows them. */
static long missing_threads(const struct process *process, int fd)
{
	struct stat directory;

	if (fstat(fd, &directory))
		return 0;
	return (long)directory.st_nlink - 2 - (long)process->thread_count - process->leader_dead;
}

void watchlist_list_threads(struct capture *capture, struct process *process)
{
	AUTO_CLOSE int temporary = process->task_fd < 0 ? proc_open(process->pid, 0, "task") : -1;
	int fd = MAX(process->task_fd, temporary);

	if (missing_threads(process, fd) <= 0 && process->thread_count && !process->relist)
		return;
	if (process->thread_count < LONG_LIST) {
		process->relist = false;
		add_listed(capture, process, fd, 0);
		return;
	}

	int64_t began_ns = clock_thread_cpu_ns();

	/* New threads are at the end, wherever exits that we have not yet noticed have moved that. */
	add_listed(capture, process, fd, process->thread_count - LONG_LIST / 8);
	process->relist = missing_threads(process, fd) > 0;
	if (process->relist && token_bucket_left(&capture->listing, capture->tick_ns) > 0) {
		process->relist = false;
		add_listed(capture, process, fd, 0);
	}
	token_bucket_spend(&capture->listing, clock_thread_cpu_ns() - began_ns);
}

static void report_names(struct capture *capture, struct process *process, const char *title, void *parent)
{
	struct event event = { .kind = EVENT_NAMES,
			       .time_ns = capture->tick_ns,
			       .owner = process->owner,
			       .text = xstrdup(title),
			       .names.parent = parent };

	memcpy(event.names.name, process->name, sizeof(process->name));
	event_queue_push(&capture->events, &event);
}

static uint64_t cpu_ticks_of(const struct task_stat *stat)
{
	return stat->cpu_ticks + stat->reaped_cpu_ticks;
}

static void add_process(struct capture *capture, pid_t pid, bool target)
{
	struct subject *namesake = watchlist_find_subject(capture, pid);
	struct task_stat stat;

	if (pid == getpid() || watchlist_find_process(capture, pid) || !task_read_stat(pid, 0, &stat) ||
	    stat.kernel_thread || (stat.state == 'Z' && stat.threads <= 1))
		return;
	/* The id was that of a thread whose exit has not been noticed yet. */
	if (namesake)
		watchlist_drop(capture, namesake, (namesake->verified_ns + capture->tick_ns) / 2);

	int task_fd = stat.threads > 1 && capture->files.spare > 0 ? proc_open(pid, 0, "task") : -1;
	const struct process *parent = watchlist_find_process(capture, stat.parent);
	struct process *process = xmalloc(sizeof(*process));
	struct process_entry *entry = table_put(&capture->processes, &pid, NULL);

	*process = (struct process){ .pid = pid,
				     .owner = capture->options.hooks.process_found(
					     capture->options.hooks.context, pid),
				     .parent = stat.parent,
				     .target = target,
				     .leader_dead = stat.state == 'Z',
				     .task_fd = task_fd,
				     .found_ns = capture->tick_ns,
				     .cpu_read_ns = capture->tick_ns,
				     .start_ticks = stat.start_ticks,
				     .cpu_ticks = cpu_ticks_of(&stat) };
	entry->process = process;
	capture->target_count += target;
	capture->files.spare -= task_fd >= 0;
	memcpy(process->name, stat.name, sizeof(stat.name));
	TAILQ_INIT(&process->sleepers.cold);
	if (is_first_tick(capture) && !capture->command)
		capture->target_cpu_ticks -= (int64_t)process->cpu_ticks;
	report_names(capture, process, "", parent ? parent->owner : NULL);
	if (stat.threads == 1)
		add_subject(capture, process, pid);
	else
		watchlist_list_threads(capture, process);
	watchlist_check_names(capture, process, pid, true);
}

void watchlist_add_process(struct capture *capture, pid_t pid)
{
	add_process(capture, pid, false);
}

void watchlist_add_target(struct capture *capture, pid_t pid)
{
	add_process(capture, pid, true);
}

/* False if the process no longer tells, having been reaped.  Its threads' last figures must then do. */
static bool update_cpu_ticks(const struct capture *capture, struct process *process)
{
	struct task_stat stat;
	bool told = !process->stalls && task_read_stat(process->pid, 0, &stat);

	if (told) {
		process->cpu_ticks = MAX(process->cpu_ticks, cpu_ticks_of(&stat));
		process->parent = stat.parent;
	} else {
		process->cpu_ticks += (uint64_t)(process->ran_since_ns / (NS_PER_S / sysconf(_SC_CLK_TCK)));
	}
	process->cpu_read_ns = capture->tick_ns;
	process->ran_since_ns = 0;
	return told;
}

/* Whether its time will be counted as that of a reaped child. */
static bool has_heir(const struct capture *capture, const struct process *process)
{
	return capture->command || watchlist_find_process(capture, process->parent);
}

void watchlist_check_names(struct capture *capture, struct process *process, pid_t tid, bool surely)
{
	const struct subject *leader = watchlist_find_subject(capture, process->pid);
	bool renamed = leader && leader->name[0] && strcmp(leader->name, process->name) != 0;
	bool due = capture->tick_ns >= process->title_due_ns;
	char title[TITLE_SIZE];

	if (process->stalls ||
	    !(surely || renamed || due || process->retitles || capture->options.fresh_cmdlines))
		return;
	if (due) {
		/* A title is most often rewritten soon after the start. */
		int64_t age_ns = capture->tick_ns - process->found_ns;

		process->title_due_ns = capture->tick_ns + CLAMP(age_ns, 1, NS_PER_S);
		/* Its `stat` costs by the thread. */
		if (!capture->command &&
		    capture->tick_ns - process->cpu_read_ns >
			    100 * NS_PER_MS + 2 * NS_PER_MS * (int64_t)process->thread_count)
			update_cpu_ticks(capture, process);
	}
	task_read_cmdline(process->pid, tid, title, sizeof(title));

	uint64_t hash = hash_bytes(title, strlen(title));

	/* In the middle of an exec there is no title. */
	if (!title[0])
		process->title_due_ns = 0;
	else if (hash != process->title_hash || renamed) {
		if (renamed)
			memcpy(process->name, leader->name, sizeof(process->name));
		process->retitles = process->title_hash && !surely && !renamed;
		process->title_hash = hash;
		report_names(capture, process, title, NULL);
	}
}

void watchlist_drop(struct capture *capture, struct subject *subject, int64_t end_ns)
{
	struct process *process = subject->process;

	running_finish(capture, subject);
	interrupts_forget(capture, subject);
	if (subject->owner)
		event_queue_push(&capture->events, &(struct event){ .kind = EVENT_THREAD_GONE,
								    .time_ns = end_ns,
								    .owner = subject->owner });
	fd_cache_close(&capture->files, &subject->schedstat);
	capture_put_away(capture, subject);
	unlist(capture, subject);
	table_remove(&capture->subjects, &subject->tid);
	process->thread_count--;
	process->leader_dead |= subject->tid == process->pid;
	process->relist = true;
	capture->lost_thread = true;
	free(subject);
}

static void remove_process(struct capture *capture, struct process *process)
{
	event_queue_push(&capture->events, &(struct event){ .kind = EVENT_PROCESS_GONE,
							    .time_ns = capture->tick_ns,
							    .owner = process->owner });
	table_remove(&capture->processes, &process->pid);
	capture->target_count -= process->target;
	capture->lost_process = true;
	auto_close(&process->task_fd);
	capture->files.spare += process->task_fd >= 0;
	maps_release(process->maps);
	free(process);
}

/* An exec by a thread other than the leader ends every id but the leader's, which it takes over. */
static bool lives_on(struct capture *capture, struct process *process)
{
	struct task_stat stat;

	if (!task_read_stat(process->pid, 0, &stat) || (stat.state == 'Z' && stat.threads <= 1) ||
	    stat.start_ticks != process->start_ticks)
		return false;
	watchlist_list_threads(capture, process);
	return true;
}

void watchlist_prune(struct capture *capture)
{
	if (!capture->lost_thread)
		return;
	capture->lost_thread = false;
	for (uint32_t i = capture->processes.count; i-- > 0;) {
		struct process *process = watchlist_process_at(capture, i);

		/* A thread that has gone may have left a successor. */
		if (process->thread_count && process->relist)
			watchlist_list_threads(capture, process);
		if (process->thread_count)
			continue;
		if (lives_on(capture, process)) {
			capture->lost_thread = true;
			continue;
		}
		if (!has_heir(capture, process)) {
			update_cpu_ticks(capture, process);
			capture->target_cpu_ticks += (int64_t)process->cpu_ticks;
		}
		remove_process(capture, process);
	}
}

void watchlist_clear(struct capture *capture, int64_t end_ns)
{
	capture->tick_ns = end_ns;
	while (capture->subjects.count)
		watchlist_drop(capture, watchlist_subject_at(capture, capture->subjects.count - 1), end_ns);
	while (capture->processes.count) {
		struct process *process = watchlist_process_at(capture, capture->processes.count - 1);

		if (update_cpu_ticks(capture, process) || !has_heir(capture, process))
			capture->target_cpu_ticks += (int64_t)process->cpu_ticks;
		remove_process(capture, process);
	}
}
