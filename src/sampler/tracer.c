/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/tracer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/macros.h"
#include "process/guard.h"

static pid_t command;
static atomic_int command_status = -1;

void tracer_set_command(pid_t pid)
{
	command = pid;
}

int tracer_command_status(void)
{
	return atomic_load(&command_status);
}

enum tracer_start tracer_interrupt(pid_t tid)
{
	/* PTRACE_SEIZE blocks during an exec in the thread's process (tests/targets/slow_exec.c). */
	guard_enter_resumable(tid);
	long refused = ptrace(PTRACE_SEIZE, tid, 0, 0);
	bool asked = !refused && ptrace(PTRACE_INTERRUPT, tid, 0, 0) == 0;
	guard_leave();

	if (refused)
		return TRACER_REFUSED;
	return asked ? TRACER_STARTED : TRACER_ORPHANED;
}

void tracer_interrupt_again(pid_t tid)
{
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
}

bool tracer_has_tracees(void)
{
	siginfo_t info;

	return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD) == 0;
}

/* Old kernels' waitid refuses __WALL, so no stop would ever be found (tests/targets/old_kernel.c). */
bool tracer_works(void)
{
	return tracer_has_tracees() || errno != EINVAL;
}

static struct tracer_event classify(const siginfo_t *info)
{
	struct tracer_event event = { .kind = TRACER_EXITED, .tid = info->si_pid };
	int signal = info->si_status & 0xff;

	if (info->si_code == CLD_EXITED) {
		event.status = W_EXITCODE(info->si_status, 0);
	} else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED) {
		event.status = W_EXITCODE(0, signal);
	} else if (info->si_status >> 8 == PTRACE_EVENT_STOP) {
		event.kind = signal == SIGTRAP ? TRACER_INTERRUPTED : TRACER_GROUP_STOPPED;
	} else {
		event.kind = TRACER_SIGNALLED;
		event.signal = signal;
	}
	return event;
}

/*
 * Only exits are collected.  A stop is read with WNOWAIT, so that the kernel keeps
 * the thread's pending signal, and still delivers it if wprof is killed.
 */
static enum tracer_poll poll_with(pid_t tid, int flags, struct tracer_event *event)
{
	siginfo_t info = { 0 };

	flags |= WEXITED | WNOHANG | __WALL;
	if (waitid(tid ? P_PID : P_ALL, (id_t)tid, &info, flags | WNOWAIT))
		return TRACER_NOT_TRACED;
	if (!info.si_pid)
		return TRACER_NOT_YET;
	*event = classify(&info);
	if (event->kind != TRACER_EXITED)
		return TRACER_EVENT;
	if (event->tid == command)
		atomic_store(&command_status, event->status);
	waitid(P_PID, (id_t)event->tid, &info, flags);
	return TRACER_EVENT;
}

enum tracer_poll tracer_poll(pid_t tid, struct tracer_event *event)
{
	return poll_with(tid, __WNOTHREAD, event);
}

enum tracer_poll tracer_reap(pid_t tid)
{
	struct tracer_event event;

	return poll_with(tid, 0, &event);
}

static void never_called(int signal UNUSED)
{
}

/* Returns whether the setting changed.  It sets a handler, since SIG_DFL would discard a pending SIGCHLD. */
static bool set_muted(bool wanted)
{
	static bool muted;
	struct sigaction action = { .sa_handler = never_called, .sa_flags = wanted ? SA_NOCLDSTOP : 0 };

	if (muted == wanted)
		return false;
	muted = wanted;
	return sigaction(SIGCHLD, &action, NULL) == 0;
}

void tracer_mute(void)
{
	set_muted(true);
}

bool tracer_wait(int64_t deadline_ns, bool for_stop)
{
	int64_t left_ns = deadline_ns - clock_now_ns();
	struct timespec timeout = clock_timespec(left_ns);
	sigset_t child;

	if (for_stop && set_muted(false))
		return true;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	return left_ns > 0 && sigtimedwait(&child, NULL, &timeout) > 0;
}

void tracer_wake(pthread_t thread)
{
	pthread_kill(thread, SIGCHLD);
}

/* Unlike process_vm_readv, PTRACE_PEEKTEXT reads code that is mapped for execution only. */
bool tracer_get_insn(pid_t tid, uint64_t pc, struct syscall_insn *insn)
{
	errno = 0;
	guard_enter(tid);
	long word = ptrace(PTRACE_PEEKTEXT, tid, pc - sizeof(word), 0);
	/* If the instruction is the first of its mapping, nothing before it can be read. */
	if (errno) {
		errno = 0;
		word = (long)((unsigned long)ptrace(PTRACE_PEEKTEXT, tid, pc - NATIVE_SYSCALL_BYTES, 0)
			      << 8 * (sizeof(word) - NATIVE_SYSCALL_BYTES));
	}
	guard_leave();
	memcpy(insn->bytes, (const char *)&word + sizeof(word) - sizeof(insn->bytes), sizeof(insn->bytes));
	return errno == 0;
}

void tracer_release(const struct tracer_event *event)
{
	ptrace(PTRACE_DETACH, event->tid, 0, (long)event->signal);
}
