/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/restart_doubt.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "process/memory.h"
#include "process/proc.h"
#include "process/task.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))

/* Signals that come from a thread's own code, and so end no system call; and the C library's own two. */
#define HARMLESS_SIGNALS \
	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
	 SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGABRT) | SIGNAL_BIT(SIGSYS) | SIGNAL_BIT(32) | SIGNAL_BIT(33))

enum { PAGE_BYTES = 4096, MAX_SIGNAL_FRAME_PAGES = 5 };

/*
 * Whether the frame of a signal lies just below SP, with the very registers that the thread has now.  The
 * kernel puts FP and the link register at its top, where the next call overwrites them.
 */
static bool has_fresh_signal_frame(pid_t tid, const struct native_stop *stop)
{
	const struct arch *arch = stop->arch;
	const uint64_t *now = stop->registers.value;
	unsigned char below[MAX_SIGNAL_FRAME_PAGES * PAGE_BYTES];
	uint64_t record[2];
	size_t size = sizeof(below);
	struct registers saved = { 0 };

	if (memory_read(tid, now[arch->sp] - sizeof(record), record, sizeof(record)) != sizeof(record) ||
	    record[0] != now[arch->fp] || record[1] != now[arch->return_column])
		return false;
	while (size && memory_read(tid, now[arch->sp] - size, below, size) != size)
		size -= PAGE_BYTES;
	for (size_t at = 0; at + arch->signal_context_bytes <= size; at += arch->word_size)
		if (arch->read_signal_context(below + at, &saved) &&
		    !memcmp(saved.value, now, arch->register_count * sizeof(*now)))
			return true;
	return false;
}

static bool is_epoll(pid_t tid, uint64_t fd)
{
	char name[32], link[32];

	snprintf(name, sizeof(name), "fd/%u", (unsigned)fd);
	return fd <= INT32_MAX && proc_read_link(tid, 0, name, link, sizeof(link)) &&
	       strcmp(link, "anon_inode:[eventpoll]") == 0;
}

/*
 * A handler's frame on an alternate stack cannot be found.  So in a program that has handlers, a call is
 * restarted only if its first argument is of the right kind, and a wrong one could lose no data.
 */
static enum restart_doubt judge_first_argument(pid_t tid, const struct native_stop *stop,
					       const struct syscall *call)
{
	char byte;

	if (call->traits->object == SYSCALL_ON_EPOLL)
		return is_epoll(tid, call->args[0]) ? RESTART_IS_SAFE : RESTART_IS_NEEDLESS;
	if (call->traits->flags & SYSCALL_ONLY_WAITS) /* the others begin with a pointer */
		return memory_read(tid, call->args[0], &byte, 1) ? RESTART_IS_SAFE : RESTART_IS_NEEDLESS;
	/* syscall_judge restarts a short read only from a device such as /dev/zero. */
	return call->traits->transfer == TRANSFER_READ && stop->result > 0 ? RESTART_IS_SAFE :
									     RESTART_IS_UNSAFE;
}

enum restart_doubt restart_doubt_judge(const struct tracer_event *event, const struct native_stop *stop,
				       const struct syscall *call)
{
	struct task_status status;

	if (!task_read_status(event->tid, 0, &status))
		return RESTART_IS_NEEDLESS;
	if (status.caught & (status.due | (event->signal ? SIGNAL_BIT(event->signal) : 0)))
		return RESTART_IS_NEEDLESS;
	/* The kernel itself has prepared this restart. */
	if (stop->result == -ERESTART_RESTARTBLOCK)
		return RESTART_IS_SAFE;
	if (status.caught && has_fresh_signal_frame(event->tid, stop))
		return RESTART_IS_NEEDLESS;
	return status.caught & ~HARMLESS_SIGNALS ? judge_first_argument(event->tid, stop, call) :
						   RESTART_IS_SAFE;
}
