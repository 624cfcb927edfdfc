/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/discovery.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "process/cgroup.h"
#include "sampler/watchlist.h"

/* A new id is given out a little before its thread shows in /proc. */
#define BIRTH_LAG_NS (5 * NS_PER_MS)

/* At high rates, births are looked for at every tick only for a spell after the last. */
#define GLANCE_NS (5 * NS_PER_MS)
#define BIRTH_SPELL_NS (50 * NS_PER_MS)

/* The searches that are not driven by births take at most one part in so many of the time. */
enum { SEARCH_THRIFT = 100 };

static bool births_likely(const struct capture *capture)
{
	return capture->previous_tick_ns <= capture->births_ns + BIRTH_LAG_NS;
}

/* While the last id that the kernel gave out stays the same, nothing has been born anywhere. */
void discovery_watch_births(struct capture *capture)
{
	uint64_t before = capture->load.last_id;

	if (capture->tick_ns - capture->glanced_ns < GLANCE_NS &&
	    capture->tick_ns - capture->births_ns > BIRTH_SPELL_NS)
		return;
	capture->glanced_ns = capture->tick_ns;
	system_load_read_loadavg(&capture->load);
	if (!before || capture->load.last_id != before)
		capture->births_ns = capture->tick_ns;
	if (births_likely(capture))
		capture->births++;
}

/* True if it has any. */
static bool add_children(struct capture *capture, pid_t pid, pid_t tid)
{
	AUTO_FREE char *text = proc_read_all(pid, tid, "children");

	for (char *at = text; capture->options.children && at && *at > ' '; at += *at == ' ')
		watchlist_add_process(capture, (pid_t)strtol(at, &at, 10));
	return text && *text;
}

void discovery_check_children(struct capture *capture, struct subject *subject)
{
	struct process *process = subject->process;

	/* It may have forked since the last glance, and the next one will tell. */
	subject->forked_unseen = subject->sampled_ns >= capture->glanced_ns;
	if (subject->births_seen == capture->births ||
	    (!subject->ran && capture->surveyed_births == capture->births))
		return;
	subject->births_seen = capture->births;
	subject->forked_unseen = false;
	if (process->births_seen != capture->births) {
		process->births_seen = capture->births;
		watchlist_list_threads(capture, process);
	}
	if (capture->has_children && (capture->options.children || process->thread_count > 1))
		subject->has_children |= add_children(capture, process->pid, subject->tid);
}

static void search_all_processes(struct capture *capture)
{
	pid_list pids = { 0 };
	struct task_stat stat;

	proc_list_processes(&pids);
	array_each(pid, &pids) {
		if (watchlist_find_process(capture, *pid) || !task_read_stat(*pid, 0, &stat))
			continue;
		if (watchlist_find_process(capture, stat.parent) ||
		    (capture->command && stat.parent == getpid()))
			watchlist_add_process(capture, *pid);
	}
	array_deinit(&pids);
}

/*
 * Children can move to a thread that has not run: to a sibling when their own thread
 * exits, or to a subreaper.  So each process's first thread is asked in turn.
 */
static void search_one_family(struct capture *capture)
{
	struct process *process =
		watchlist_process_at(capture, capture->family_cursor++ % capture->processes.count);

	watchlist_list_threads(capture, process);
	if (capture->options.children)
		add_children(capture, process->pid, process->pid);
}

static void search_cgroup(struct capture *capture)
{
	pid_list pids = { 0 };

	cgroup_list(capture->cgroup, &pids);
	array_each(pid, &pids)
		watchlist_add_process(capture, *pid);
	array_deinit(&pids);
}

static void search_if_due(struct capture *capture, void (*search)(struct capture *capture), int64_t *due_ns,
			  int64_t interval_ns)
{
	if (capture->tick_ns < *due_ns)
		return;

	int64_t began_ns = clock_thread_cpu_ns();

	search(capture);
	*due_ns = capture->tick_ns +
		  CLAMP(SEARCH_THRIFT * (clock_thread_cpu_ns() - began_ns), interval_ns, NS_PER_S);
}

/* One search of all processes can cost less than asking each of a crowd of sleepers for its children. */
static void survey_if_cheaper(struct capture *capture)
{
	size_t fresh = capture_fresh_count(capture);

	if (capture->acquainted || fresh < MANY_THREADS || births_likely(capture) ||
	    capture->surveyed_births || capture->load.threads > capture->subjects.count + fresh / 2 ||
	    capture->options.mode == CAPTURE_STOP_ALL)
		return;
	if (capture->options.children)
		search_all_processes(capture);
	capture->surveyed_births = capture->births;
}

void discovery_search(struct capture *capture)
{
	survey_if_cheaper(capture);
	if (capture->cgroup)
		search_if_due(capture, search_cgroup, &capture->cgroup_due_ns, 0);
	if (capture->options.children && !capture->has_children)
		search_if_due(capture, search_all_processes, &capture->family_due_ns, 0);
	else if (capture->processes.count)
		search_if_due(capture, search_one_family, &capture->family_due_ns, 100 * NS_PER_MS);

	if (capture->command && capture->options.children &&
	    (births_likely(capture) || capture->lost_process))
		add_children(capture, getpid(), getpid());
	capture->lost_process = false;
}
