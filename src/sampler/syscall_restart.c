/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/syscall_restart.h"

#include <errno.h>
#include <unistd.h>

#include "process/task.h"

bool syscall_restart_has_own_filter(pid_t tid)
{
	struct task_status theirs, ours;

	return task_read_status(tid, 0, &theirs) && theirs.seccomp && task_read_status(getpid(), 0, &ours) &&
	       theirs.seccomp > ours.seccomp;
}

/*
 * With `minimal`, the thread's memory is read only if its system call would otherwise fail or
 * be killed by seccomp.  That is for a caller who must release threads, as the read may block.
 */
static bool repair_as_needed(const struct tracer_event *event, struct syscall_restart *repair, bool minimal)
{
	const struct native_stop *stop = &repair->stop;

	*repair = (struct syscall_restart){ 0 };
	if (!native_read_stop(event->tid, &repair->stop))
		return false;
	if (stop->syscall_number < 0)
		return true;
	repair->filtered =
		stop->result == -ERESTART_RESTARTBLOCK && syscall_restart_has_own_filter(event->tid);
	if ((!minimal || repair->filtered || stop->result == -EINTR) &&
	    tracer_get_insn(event->tid, stop->registers.value[stop->arch->pc], &repair->insn))
		native_read_syscall(stop, &repair->insn, &repair->call);
	repair->after_exec = !repair->call.abi && stop->result == 0;

	/* A job-control stop would have had the same effect on the system call without wprof. */
	if (!repair->call.abi || event->kind == TRACER_GROUP_STOPPED)
		return true;
	repair->verdict = syscall_judge(event->tid, &repair->call, stop->result);
	if (repair->filtered)
		repair->verdict.restart = RESTART_OR_FAIL;
	if (repair->verdict.restart != RESTART_NONE)
		repair->restarted = native_restart_syscall(event->tid, repair->verdict.restart);
	return true;
}

bool syscall_restart_repair(const struct tracer_event *event, struct syscall_restart *repair)
{
	return repair_as_needed(event, repair, false);
}

bool syscall_restart_release_stopped(void)
{
	struct tracer_event event;
	struct syscall_restart repair;
	enum tracer_poll found;

	/* End if the same thread comes twice: a stop that cannot be released is reported for ever. */
	for (pid_t last = 0; (found = tracer_poll(0, &event)) == TRACER_EVENT && event.tid != last;
	     last = event.tid)
		if (event.kind != TRACER_EXITED && repair_as_needed(&event, &repair, true))
			tracer_release(&event);
	return found != TRACER_NOT_TRACED;
}
