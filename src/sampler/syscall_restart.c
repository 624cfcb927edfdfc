/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/syscall_restart.h"

#include <errno.h>
#include <unistd.h>

#include "process/task.h"

/*
 * The kernel keeps a call's number after it has moved on to a signal handler, to a
 * restart or to a new program.  Only if PC is just after the instruction is the call still open.
 */
static void find_call(pid_t tid, const native_registers *raw, struct syscall_restart *repair)
{
	const struct native_stop *stop = &repair->stop;

	if (stop->call_number < 0 ||
	    !tracer_get_insn(tid, stop->registers.value[stop->arch->pc], &repair->site))
		return;

	const struct arch *abi = native_insn_abi(&repair->site);

	if (!abi)
		return;
	syscall_identify(&repair->call, abi, stop->call_number);
	native_decode_args(raw, &repair->call);
}

bool syscall_restart_has_own_filter(pid_t tid)
{
	struct task_status theirs, ours;

	return task_read_status(tid, 0, &theirs) && theirs.seccomp && task_read_status(getpid(), 0, &ours) &&
	       theirs.seccomp > ours.seccomp;
}

/* In haste, the thread's memory is read only for what would otherwise fail: that read may block too. */
static bool repair_as_needed(const struct tracer_event *event, struct syscall_restart *repair, bool haste)
{
	native_registers raw;

	*repair = (struct syscall_restart){ 0 };
	if (!tracer_get_registers(event->tid, &raw))
		return false;
	native_decode_stop(&raw, &repair->stop);
	repair->filtered = repair->stop.call_number >= 0 && repair->stop.result == -ERESTART_RESTARTBLOCK &&
			   syscall_restart_has_own_filter(event->tid);
	if (!haste || repair->filtered || repair->stop.result == -EINTR)
		find_call(event->tid, &raw, repair);

	/* What job control does to a call, it would do unwatched. */
	if (!repair->call.abi || event->kind == TRACER_GROUP_STOPPED)
		return true;
	repair->verdict = syscall_judge(event->tid, &repair->call, repair->stop.result);
	if (repair->filtered)
		repair->verdict.result = -ERESTARTNOHAND;
	if (repair->verdict.result != repair->stop.result)
		repair->restarted = tracer_set_result(event->tid, repair->verdict.result);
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

	/* A stop that cannot be released would be reported for ever. */
	for (pid_t last = 0; (found = tracer_poll(0, &event)) == TRACER_EVENT && event.tid != last;
	     last = event.tid)
		if (event.kind != TRACER_EXITED && repair_as_needed(&event, &repair, true))
			tracer_release(&event);
	return found != TRACER_NOT_TRACED;
}
