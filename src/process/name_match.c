/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/name_match.h"

#include <limits.h>
#include <unistd.h>

#include "base/text.h"
#include "process/task.h"

#define DELETED " (deleted)"

enum { LONGEST_NAME = TASK_NAME_SIZE - 1 };

static bool program_matches(const glob_list *globs, pid_t id)
{
	char path[PATH_MAX];

	if (!proc_read_link(id, 0, "exe", path, sizeof(path)))
		return false;
	if (text_glob("*" DELETED, path))
		path[strlen(path) - strlen(DELETED)] = '\0';
	array_each(glob, globs)
		if (text_glob(*glob, strchr(*glob, '/') ? path : basename(path)))
			return true;
	return false;
}

/*
 * The kernel cuts a name short, and that of a script or a link is whole only in the command line.  Reading
 * that takes the process's memory lock, so it is done only for a glob that spells out the cut name.
 */
static bool whole_name_matches(const char *glob, pid_t id, const char *name)
{
	char cmdline[PATH_MAX];

	if (strlen(name) < LONGEST_NAME || !text_starts_with(glob, name))
		return false;
	task_read_cmdline(id, 0, cmdline, sizeof(cmdline));
	for (char *rest = cmdline, *word; (word = strsep(&rest, " "));)
		if (text_starts_with(basename(word), name))
			return text_glob(glob, basename(word));
	return false;
}

static bool name_matches(const glob_list *globs, pid_t id, const char *name)
{
	array_each(glob, globs)
		if (text_glob(*glob, name) || whole_name_matches(*glob, id, name))
			return true;
	return false;
}

static bool is_live_process(pid_t id)
{
	struct task_status status;
	struct task_stat stat;

	return task_read_status(id, 0, &status) && status.pid == id && task_read_stat(id, 0, &stat) &&
	       !stat.kernel_thread && (stat.state != 'Z' || stat.threads > 1);
}

/* `comm` and `exe` are read first: unlike `stat`, they wait for no lock that the process may hold. */
bool name_match(const glob_list *globs, pid_t id)
{
	char name[TASK_NAME_SIZE + 1];
	ssize_t length = id == getpid() ? 0 : proc_read(id, 0, "comm", name, sizeof(name));

	if (length <= 0)
		return false;
	name[length - 1] = '\0';
	return (name_matches(globs, id, name) || program_matches(globs, id)) && is_live_process(id);
}

void name_match_list(const glob_list *globs, pid_list *pids)
{
	pid_list all = { 0 };

	proc_list_processes(&all);
	array_each(pid, &all)
		if (name_match(globs, *pid))
			array_push(pids, *pid);
	array_deinit(&all);
}
