/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/access.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/proc.h"
#include "process/refusal.h"
#include "process/task.h"

/* Returns 0, or an errno.  Reading `syscall` takes the same permission as an attach, and wakes nobody. */
static int try_reading(pid_t pid, pid_t tid)
{
	char text[256];

	return proc_read(pid, tid, "syscall", text, sizeof(text)) < 0 ? errno : 0;
}

static bool is_alive(pid_t pid, pid_t tid)
{
	struct task_stat stat;

	return task_read_stat(pid, tid, &stat) && !stat.exiting && stat.state != 'Z';
}

/* Returns the main thread or, if that has exited, any other live one.  0 if there is none. */
static pid_t find_live_thread(pid_t pid)
{
	if (is_alive(pid, pid))
		return pid;

	AUTO_CLOSE int directory = proc_open(pid, 0, "task");
	pid_list tids = { 0 };
	pid_t found = 0;

	if (directory >= 0)
		proc_list_ids(directory, 0, &tids);
	for (size_t i = 0; i < tids.count && !found; i++)
		if (is_alive(pid, tids.items[i]))
			found = tids.items[i];
	array_deinit(&tids);
	return found;
}

/* Sets the facts' `presence` and `name`, and `*tid` to a live thread if there is one. */
static void find_presence(struct refusal_facts *facts, pid_t *tid)
{
	struct task_stat stat;

	if (!task_read_stat(facts->pid, facts->pid, &stat)) {
		bool exists = kill(facts->pid, 0) == 0 || errno == EPERM;

		facts->presence = exists ? REFUSAL_HIDDEN : REFUSAL_ABSENT;
		return;
	}
	memcpy(facts->name, stat.name, sizeof(facts->name));
	*tid = find_live_thread(facts->pid);
	if (stat.kernel_thread)
		facts->presence = REFUSAL_KERNEL_THREAD;
	else if (facts->pid == getpid())
		facts->presence = REFUSAL_SELF;
	else
		facts->presence = *tid ? REFUSAL_ALIVE : REFUSAL_ZOMBIE;
}

static void name_user(uid_t uid, char *name, size_t size)
{
	struct passwd entry, *found = NULL;
	char buffer[4096];

	if (getpwuid_r(uid, &entry, buffer, sizeof(buffer), &found) == 0 && found)
		snprintf(name, size, "%s", found->pw_name);
	else
		snprintf(name, size, "user %u", uid);
}

/* The kernel gives root the proc files of a process that is not dumpable. */
static bool is_undumpable(pid_t pid, pid_t tid, uid_t effective_uid)
{
	AUTO_CLOSE int fd = proc_open(pid, tid, "status");
	struct stat file;

	return fd >= 0 && fstat(fd, &file) == 0 && file.st_uid != effective_uid;
}

/* TracerPid is a thread's id, but the user needs that of its process. */
static void name_tracer(struct refusal_facts *facts, pid_t tracer)
{
	struct task_status status;
	struct task_stat stat;

	facts->tracer = task_read_status(tracer, 0, &status) ? status.pid : tracer;
	snprintf(facts->tracer_name, sizeof(facts->tracer_name), "%s",
		 task_read_stat(facts->tracer, facts->tracer, &stat) ? stat.name : "unknown");
}

static void gather_target(struct refusal_facts *facts, pid_t tid, const struct task_status *own)
{
	struct task_status status;

	if (!task_read_status(facts->pid, tid, &status))
		return;
	name_user(status.uid[0], facts->owner, sizeof(facts->owner));
	facts->other_user = status.uid[0] != getuid();
	facts->other_group = status.gid[0] != getgid();
	for (int i = 1; i < 3; i++)
		facts->changed_ids |= status.uid[i] != status.uid[0] || status.gid[i] != status.gid[0];
	facts->undumpable = is_undumpable(facts->pid, tid, status.uid[1]);
	facts->more_capable = status.capabilities & ~own->capabilities;
	if (status.tracer)
		name_tracer(facts, status.tracer);
}

static enum yama_scope read_yama_scope(void)
{
	AUTO_CLOSE int fd = open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
	char digit;

	if (fd < 0 || read(fd, &digit, 1) != 1)
		return YAMA_CLASSIC;
	return (enum yama_scope)CLAMP(digit - '0', YAMA_CLASSIC, YAMA_NOBODY);
}

/* Only the initial user namespace maps all 2^32 - 1 ids. */
static bool in_user_namespace(void)
{
	char map[256];

	return proc_read(getpid(), 0, "uid_map", map, sizeof(map)) >= 0 && !strstr(map, " 4294967295");
}

static void gather_own(struct refusal_facts *facts, const struct task_status *own)
{
	facts->root = geteuid() == 0;
	facts->may_trace = own->capabilities & CAP_TO_MASK(CAP_SYS_PTRACE);
	facts->may_read_files =
		own->capabilities & (CAP_TO_MASK(CAP_DAC_READ_SEARCH) | CAP_TO_MASK(CAP_DAC_OVERRIDE));
	facts->confined = prctl(PR_CAPBSET_READ, CAP_SYS_PTRACE) == 0;
	facts->user_namespace = in_user_namespace();
	facts->seccomp = own->seccomp;
	facts->yama = read_yama_scope();
}

static void explain(struct refusal_facts *facts, pid_t tid, struct error *error)
{
	struct task_status own = { 0 };

	task_read_status(getpid(), 0, &own);
	gather_own(facts, &own);
	if (facts->presence == REFUSAL_ALIVE)
		gather_target(facts, tid, &own);
	refusal_explain(facts, error);
}

static bool shares_user_namespace(pid_t pid)
{
	uint64_t own = task_read_namespace(getpid(), 0, "ns/user"),
		 other = task_read_namespace(pid, 0, "ns/user");

	return !own || !other || own == other;
}

/*
 * For a process that is no descendant of wprof's.  A user has every capability in a namespace of their own.
 * At scope 1 a process can also exempt itself, which cannot be seen.
 */
static bool yama_will_refuse(pid_t pid)
{
	enum yama_scope scope = read_yama_scope();
	struct task_status own = { 0 };

	if (scope == YAMA_CLASSIC || scope == YAMA_NOBODY)
		return scope == YAMA_NOBODY;
	task_read_status(getpid(), 0, &own);
	return !(own.capabilities & CAP_TO_MASK(CAP_SYS_PTRACE)) && shares_user_namespace(pid);
}

bool access_check_launch(struct error *error)
{
	struct refusal_facts facts = { 0 };
	struct task_status own = { 0 };

	if (!access_check_proc(error))
		return false;
	task_read_status(getpid(), 0, &own);
	gather_own(&facts, &own);
	return refusal_allows_launch(&facts, error);
}

bool access_check_proc(struct error *error)
{
	char self[16] = "";

	if (readlink("/proc/self", self, sizeof(self) - 1) > 0 && strtol(self, NULL, 10) == getpid())
		return true;
	return error_set(error, "/proc is not mounted, or is another PID namespace's: "
				"run 'mount -t proc proc /proc' here, or give unshare --mount-proc");
}

bool access_check(pid_t id, pid_t *pid, struct error *error)
{
	if (error && !access_check_proc(error))
		return false;

	struct task_status status;
	struct refusal_facts facts = { .pid = task_read_status(id, 0, &status) ? status.pid : id };
	pid_t tid = 0;

	*pid = facts.pid;
	find_presence(&facts, &tid);
	if (!error && yama_will_refuse(facts.pid))
		return false;
	if (facts.presence == REFUSAL_ALIVE) {
		facts.cause = try_reading(facts.pid, tid);
		/* A kernel without the file, or a thread that has just exited, is no refusal. */
		if (!facts.cause || facts.cause == ENOENT || !is_alive(facts.pid, tid))
			return true;
	}
	if (error)
		explain(&facts, tid, error);
	return false;
}

void access_explain(pid_t pid, pid_t tid, int cause, struct error *error)
{
	struct refusal_facts facts = { .pid = pid, .cause = cause };
	pid_t live = 0;

	find_presence(&facts, &live);
	live = tid && is_alive(pid, tid) ? tid : live;
	facts.readable = live && try_reading(pid, live) == 0;
	explain(&facts, live, error);
}
