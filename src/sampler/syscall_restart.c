/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/syscall_restart.h"

#include <errno.h>
#include <unistd.h>

#include "process/guard.h"
#include "process/task.h"
#include "sampler/restart_doubt.h"

bool syscall_restart_has_own_filter(pid_t tid)
{
	struct task_status theirs, ours;

	return task_read_status(tid, 0, &theirs) && theirs.seccomp && task_read_status(getpid(), 0, &ours) &&
	       theirs.seccomp > ours.seccomp;
}

static void restart(const struct tracer_event *event, struct syscall_restart *repair)
{
	struct syscall_verdict *verdict = &repair->verdict;
	enum restart_doubt doubt = repair->stop.forgotten ?
					   restart_doubt_judge(event, &repair->stop, &repair->call) :
					   RESTART_IS_SAFE;

	if (doubt == RESTART_IS_SAFE)
		repair->restarted = native_restart_syscall(event->tid, &repair->stop, verdict->restart);
	if (repair->restarted || !repair->stop.forgotten)
		return;

	bool cut_short = doubt != RESTART_IS_NEEDLESS;

	*verdict = (struct syscall_verdict){ .cut_short = cut_short, .unsafe_to_interrupt = cut_short };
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
	if (stop->forgotten &&
	    (!minimal || stop->result == -EINTR || syscall_restart_has_own_filter(event->tid))) {
		guard_enter(event->tid);
		native_recall_syscall(event->tid, &repair->stop);
		guard_leave();
	}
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
		restart(event, repair);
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
