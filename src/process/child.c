/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/child.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/compat.h"

static int64_t children_cpu_us(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * US_PER_S + usage.ru_utime.tv_usec +
	       usage.ru_stime.tv_usec;
}

void child_init(struct child *command, pid_t pid)
{
	*command = (struct child){ .pid = pid,
				   .exit_fd = pid ? (int)syscall(SYS_pidfd_open, pid, 0) : -1,
				   .earlier_cpu_us = children_cpu_us() };
}

void child_deinit(struct child *command)
{
	auto_close(&command->exit_fd);
	command->exit_fd = -1;
}

static void note_exit(struct child *command, int status)
{
	command->exited = true;
	command->status = status;
	child_deinit(command);
}

/* waitid also reports the ptrace stops of a child that is being sampled.  Those are left to the sampler. */
static bool reap_one(struct child *command, idtype_t kind)
{
	siginfo_t info = { 0 };
	int status;

	if (waitid(kind, (id_t)command->pid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD) ||
	    !info.si_pid)
		return false;
	if (info.si_code != CLD_EXITED && info.si_code != CLD_KILLED && info.si_code != CLD_DUMPED)
		return false;
	if (waitpid(info.si_pid, &status, WNOHANG | __WALL) == command->pid && !command->exited)
		note_exit(command, status);
	return true;
}

void child_reap(struct child *command, int traced_status)
{
	if (!command->pid)
		return;
	if (!command->exited && traced_status >= 0)
		note_exit(command, traced_status);
	if (!command->exited)
		reap_one(command, P_PID);
	while (reap_one(command, P_ALL))
		continue;
}

int child_exit_status(const struct child *command)
{
	return WIFSIGNALED(command->status) ? 128 + WTERMSIG(command->status) : WEXITSTATUS(command->status);
}

char *child_describe_exit(const struct child *command)
{
	if (WIFSIGNALED(command->status))
		return xasprintf("killed by signal %d (%s)", WTERMSIG(command->status),
				 strsignal(WTERMSIG(command->status)));
	return xasprintf("exited with status %d", WEXITSTATUS(command->status));
}

int64_t child_reaped_cpu_us(const struct child *command)
{
	return children_cpu_us() - command->earlier_cpu_us;
}
