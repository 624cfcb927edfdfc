/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/external_processes.h"

#include "base/alloc.h"
#include "process/stuck.h"
#include "process/task.h"

enum { MAX_CACHED = 1024 };

struct external_process {
	struct external_key {
		uint64_t pid, start_ticks, name;
	} key;
	thread_id id;
};

struct cmdline_job {
	pid_t pid;
	char text[1024];
};

void external_processes_init(struct external_processes *externals, struct profile *profile)
{
	externals->profile = profile;
	table_init(&externals->entries, sizeof(struct external_key), sizeof(struct external_process));
}

void external_processes_deinit(struct external_processes *externals)
{
	table_deinit(&externals->entries);
}

void external_processes_forget(struct external_processes *externals)
{
	table_clear(&externals->entries);
}

static void read_cmdline(void *argument)
{
	struct cmdline_job *job = argument;

	task_read_cmdline(job->pid, 0, job->text, sizeof(job->text));
}

/* 0 if the process has none, or does not answer. */
static string_id add_cmdline(struct profile *profile, pid_t pid)
{
	struct cmdline_job *job = xmemdup(&(struct cmdline_job){ pid }, sizeof(*job));

	if (!stuck_run(pid, STUCK_MEMORY, read_cmdline, free, job))
		return 0;

	string_id cmdline = profile_add_string(profile, job->text);

	free(job);
	return cmdline;
}

static thread_id add_entry(struct profile *profile, pid_t pid, string_id name)
{
	uint32_t serial = profile_external_serial((uint32_t)pid);
	struct thread entry = { serial,	       serial,	     (uint32_t)pid,
				(uint32_t)pid, .name = name, .process_name = name };

	entry.cmdline = add_cmdline(profile, pid) ?: name;
	return profile_add_thread(profile, &entry);
}

thread_id external_processes_add(struct external_processes *externals, pid_t pid)
{
	struct task_stat stat;

	if (!pid || !task_read_stat(pid, 0, &stat))
		return 0;
	if (externals->entries.count > MAX_CACHED)
		external_processes_forget(externals);

	string_id name = profile_add_string(externals->profile, stat.name);
	struct external_key key = { (uint64_t)pid, stat.start_ticks, name };
	struct external_process *process = table_put(&externals->entries, &key, NULL);

	if (!process->id)
		process->id = add_entry(externals->profile, pid, name);
	return process->id;
}
