/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/targets.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/message.h"
#include "cli/pick.h"
#include "process/access.h"
#include "process/cgroup.h"
#include "process/name_match.h"
#include "process/task.h"

static bool add_process(struct targets *targets, pid_t id, struct error *error)
{
	pid_t pid;

	if (!access_check(id, &pid, error))
		return false;
	array_each(known, &targets->pids)
		if (*known == pid)
			return true;
	array_push(&targets->pids, pid);
	return true;
}

/* A group may be empty for now.  But if it has members, one at least must be readable. */
static bool check_cgroup(const struct cgroup *cgroup, struct error *error)
{
	pid_list members = { 0 };
	bool refused = false, readable = false;
	struct task_stat stat;
	pid_t pid;

	cgroup_list(cgroup, &members);
	array_each(member, &members) {
		struct error refusal;

		if (readable || *member == getpid() || !task_read_stat(*member, 0, &stat) ||
		    stat.kernel_thread)
			continue;
		readable = access_check(*member, &pid, &refusal);
		/* A member that has just exited is no refusal, and must not hide an earlier one. */
		if (!readable && task_read_stat(*member, 0, &stat) && stat.state != 'Z') {
			refused = true;
			*error = refusal;
		}
	}
	array_deinit(&members);
	return readable || !refused;
}

bool targets_init(struct targets *targets, const struct options *options, struct error *error)
{
	pid_t picked;

	*targets = (struct targets){ 0 };
	array_each(id, &options->pids)
		if (!add_process(targets, *id, error))
			return false;
	if (options->cgroup) {
		targets->cgroup = cgroup_open(options->cgroup, NULL, error);
		return targets->cgroup && check_cgroup(targets->cgroup, error);
	}
	if (options->names.count)
		return access_check_proc(error);
	if (options->command || targets->pids.count)
		return true;
	if (!pick_process(&picked, error))
		return false;
	return picked ? add_process(targets, picked, error) : error_set(error, "no process was picked");
}

void targets_deinit(struct targets *targets)
{
	cgroup_close(targets->cgroup);
	array_deinit(&targets->pids);
}

static char *join_words(char *const *words)
{
	char *text = xstrdup(words[0]);

	for (words++; *words && strlen(text) < 1024; words++) {
		AUTO_FREE char *before = text;

		text = xasprintf("%s %s", before, *words);
	}
	return text;
}

static char *join_names(const glob_list *names)
{
	char *text = xstrdup(names->items[0]);

	for (size_t i = 1; i < names->count; i++) {
		AUTO_FREE char *before = text;

		text = xasprintf("%s or %s", before, names->items[i]);
	}
	return text;
}

bool targets_add_named(struct targets *targets, const struct options *options, struct error *error)
{
	pid_list matches = { 0 };
	bool found = false, refused = false;

	if (!options->names.count)
		return true;
	name_match_list(&options->names, &matches);
	array_each(pid, &matches) {
		struct error refusal;

		if (add_process(targets, *pid, &refusal)) {
			found = true;
		} else if (name_match(&options->names, *pid)) {
			refused = true;
			*error = refusal;
		}
	}
	array_deinit(&matches);
	if (found && refused && options->collect.dump)
		message(MESSAGE_NORMAL, "--name leaves out a process: %s", error->message);
	if (found || refused)
		return found;

	AUTO_FREE char *names = join_names(&options->names);

	if (options->collect.dump)
		return error_set(error, "no process is named %s: in a glob, the whole name must match",
				 names);
	message(MESSAGE_NORMAL, "no process is named %s yet; waiting for one", names);
	return true;
}

char *targets_service_name(const struct options *options)
{
	struct task_stat stat = { .name = "unnamed" };

	if (options->command)
		return xstrdup(basename(options->command[0]));
	if (options->names.count) {
		const char *glob = basename(options->names.items[0]);

		glob += strspn(glob, "*?");
		return xasprintf("%.*s", (int)strcspn(glob, "*?"), glob);
	}
	if (options->cgroup)
		return xstrdup(basename(options->cgroup));
	if (options->pids.count)
		task_read_stat(options->pids.items[0], 0, &stat);
	return xstrdup(stat.name);
}

char *targets_title(const struct targets *targets, const struct options *options)
{
	struct task_stat stat = { .name = "?" };
	size_t others = targets->pids.count - 1;

	if (options->command)
		return join_words(options->command);
	if (options->names.count)
		return join_names(&options->names);
	if (targets->cgroup)
		return xasprintf("cgroup %s", cgroup_directory(targets->cgroup));
	task_read_stat(targets->pids.items[0], 0, &stat);
	if (others)
		return xasprintf("%s (pid %d) and %zu more", stat.name, targets->pids.items[0], others);
	return xasprintf("%s (pid %d)", stat.name, targets->pids.items[0]);
}
