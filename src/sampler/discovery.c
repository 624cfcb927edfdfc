/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/discovery.h"

#include <unistd.h>

#include "base/clock.h"
#include "process/access.h"
#include "process/cgroup.h"
#include "process/name_match.h"
#include "sampler/target_set.h"
#include "sampler/target_thread.h"

/* The kernel gives out a new id a little before its thread shows in /proc. */
#define BIRTH_LAG_NS (5 * NS_PER_MS)

/* /proc/loadavg is read at this interval at most, but at every tick soon after a birth. */
#define LOADAVG_INTERVAL_NS (5 * NS_PER_MS)
#define RECENT_BIRTH_NS (50 * NS_PER_MS)

/* A search by name reads at most this many new processes, and this many others in turn. */
enum { NEW_NAMES = 256, OLD_NAMES = 16 };

static bool births_likely(const struct sampler_state *sampler)
{
	return sampler->previous_tick_ns <= sampler->discovery.births_ns + BIRTH_LAG_NS;
}

/* While the last id that the kernel gave out stays the same, nothing has been born anywhere. */
void discovery_watch_births(struct sampler_state *sampler)
{
	uint64_t before = sampler->load.last_id;
	int64_t age_ns = sampler->tick_ns - sampler->discovery.loadavg_ns;

	if (!age_ns || (age_ns < LOADAVG_INTERVAL_NS &&
			sampler->tick_ns - sampler->discovery.births_ns > RECENT_BIRTH_NS))
		return;
	sampler->discovery.loadavg_ns = sampler->tick_ns;
	system_load_read_loadavg(&sampler->load);
	if (!before || sampler->load.last_id != before)
		sampler->discovery.births_ns = sampler->tick_ns;
	if (births_likely(sampler))
		sampler->discovery.births++;
}

/* The first scan, the watch on cold threads and the search by name use /proc/loadavg even if nothing runs. */
void discovery_begin_tick(struct sampler_state *sampler)
{
	if (!sampler->initial_scan_done || sampler->cold_count || sampler->names.count)
		discovery_watch_births(sampler);
}

/* Adds the children of a thread, if children are followed.  True if it has any. */
static bool add_children(struct sampler_state *sampler, pid_t pid, pid_t tid)
{
	pid_list children = { 0 };

	target_thread_read_children(sampler, pid, tid, &children);

	bool any = children.count;

	for (size_t i = 0; i < children.count && sampler->options.children; i++)
		target_set_add_process(sampler, children.items[i], false);
	array_deinit(&children);
	return any;
}

void discovery_check_children(struct sampler_state *sampler, struct target_thread *thread)
{
	struct target_process *process = thread->process;

	discovery_watch_births(sampler);
	/* A fork since the last read of /proc/loadavg shows only at the next, so check again then. */
	thread->may_have_forked = thread->last.time_ns >= sampler->discovery.loadavg_ns;
	if (thread->births_seen == sampler->discovery.births ||
	    (!thread->ran && sampler->discovery.surveyed_births == sampler->discovery.births))
		return;
	thread->births_seen = sampler->discovery.births;
	thread->may_have_forked = false;
	if (process->births_seen != sampler->discovery.births &&
	    (process->needs_listing || thread->proc.threads != process->thread_count)) {
		process->births_seen = sampler->discovery.births;
		target_set_list_threads(sampler, process);
	}
	if (sampler->has_children_file && (sampler->options.children || process->thread_count > 1))
		thread->has_children |= add_children(sampler, process->pid, thread->tid);
}

static void search_all_processes(struct sampler_state *sampler)
{
	pid_list pids = { 0 };
	struct task_stat stat;

	proc_list_processes(&pids);
	array_each(pid, &pids) {
		if (sampler_state_process(sampler, *pid) || !task_read_stat(*pid, 0, &stat))
			continue;
		if (sampler_state_process(sampler, stat.parent) ||
		    (sampler->command && stat.parent == getpid()))
			target_set_add_process(sampler, *pid, false);
	}
	array_deinit(&pids);
}

/*
 * Children can move to a thread that has not run: to a sibling when their own thread
 * exits, or to a subreaper (orphan.c).  So the leader of each process is checked in turn.
 */
static void search_one_family(struct sampler_state *sampler)
{
	struct target_process *process = sampler_state_at(
		&sampler->processes, sampler->discovery.family_cursor++ % sampler->processes.count);

	target_set_list_threads(sampler, process);
	if (sampler->options.children)
		add_children(sampler, process->pid, process->pid);
}

static void search_cgroup(struct sampler_state *sampler)
{
	pid_list pids = { 0 };

	cgroup_list(sampler->cgroup, &pids);
	array_each(pid, &pids)
		target_set_add_process(sampler, *pid, false);
	array_deinit(&pids);
}

/* Only the check that explains a refusal finds that a process has exempted itself from Yama. */
static bool may_add(struct sampler_state *sampler, pid_t id, pid_t *pid)
{
	struct error error;

	if (access_check(id, pid, NULL))
		return true;
	if (sampler_state_has_noticed(sampler, NOTICE_NAME_REFUSED))
		return false;
	if (access_check(id, pid, &error))
		return true;
	if (name_match(&sampler->names, id))
		sampler_state_notice(sampler, NOTICE_NAME_REFUSED, "--name leaves out a process: %s",
				     error.message);
	return false;
}

static void add_if_named(struct sampler_state *sampler, pid_t id)
{
	pid_t pid;

	if (!sampler_state_thread(sampler, id) && name_match(&sampler->names, id) &&
	    may_add(sampler, id, &pid))
		target_set_add_process(sampler, pid, false);
}

/* Lists the processes again, and notes which are new.  /proc gives them in the order of their ids. */
static void list_young(struct name_search *search)
{
	pid_list before = search->listed;
	size_t at = 0;

	search->listed = (pid_list){ 0 };
	proc_list_processes(&search->listed);
	array_each(pid, &search->listed) {
		while (at < before.count && before.items[at] < *pid)
			at++;
		if (before.count && (at == before.count || before.items[at] != *pid) &&
		    search->young.count < NEW_NAMES)
			array_push(&search->young, *pid);
	}
	array_deinit(&before);
}

/*
 * A process gets its name by an exec, which makes no new id.  That usually follows the fork at once, so each
 * new process is read in two searches.  The round through all processes finds the rest.
 */
static void search_names(struct sampler_state *sampler)
{
	struct name_search *search = &sampler->discovery.names;

	while (search->young.count)
		add_if_named(sampler, search->young.items[--search->young.count]);
	if (!search->listed.count || search->births_seen != sampler->discovery.births)
		list_young(search);
	search->births_seen = sampler->discovery.births;
	array_each(pid, &search->young)
		add_if_named(sampler, *pid);
	for (size_t i = 0; i < MIN(search->listed.count, OLD_NAMES); i++)
		add_if_named(sampler, search->listed.items[search->cursor++ % search->listed.count]);
}

static void search_if_due(struct sampler_state *sampler, void (*search)(struct sampler_state *sampler),
			  struct token_bucket *bucket)
{
	if (sampler->tick_ns < bucket->ready_ns)
		return;

	int64_t began_ns = clock_thread_cpu_ns();

	search(sampler);
	token_bucket_charge(bucket, sampler->tick_ns, clock_thread_cpu_ns() - began_ns);
}

/* One search of all processes can cost less than reading the children of each of many sleepers. */
static void survey_if_cheaper(struct sampler_state *sampler)
{
	size_t fresh = sampler_state_fresh_count(sampler);

	if (sampler->initial_scan_done || fresh < MANY_THREADS || births_likely(sampler) ||
	    sampler->discovery.surveyed_births ||
	    sampler->load.threads > sampler->threads.count + fresh / 2 || sampler->policy.stop_together)
		return;
	if (sampler->options.children)
		search_all_processes(sampler);
	sampler->discovery.surveyed_births = sampler->discovery.births;
}

void discovery_search(struct sampler_state *sampler)
{
	survey_if_cheaper(sampler);
	if (sampler->cgroup)
		search_if_due(sampler, search_cgroup, &sampler->budget.cgroup);
	if (sampler->names.count && !sampler->policy.once)
		search_if_due(sampler, search_names, &sampler->budget.names);
	if (sampler->options.children && !sampler->has_children_file)
		search_if_due(sampler, search_all_processes, &sampler->budget.all_processes);
	else if (sampler->processes.count)
		search_if_due(sampler, search_one_family, &sampler->budget.one_family);

	if (sampler->command && sampler->options.children &&
	    (births_likely(sampler) || sampler->process_removed))
		add_children(sampler, getpid(), getpid());
	sampler->process_removed = false;
}
