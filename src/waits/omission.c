/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/omission.h"

static const char *const notes[OMISSION_COUNT] = {
	[OMITTED_FOR_BUDGET] =
		"looking up files and sockets used up its 1% of a CPU, so some waits lack their "
		"address or the thread behind them; watch fewer processes, or for longer",
	[OMITTED_LABELS] = "a stack waited on more than 100 resources, so the rest are summed as (others) or "
			   "are not told apart",
	[OMITTED_CAUSE_FRAMES] =
		"many threads waited for one that ran through many stacks, so behind most of "
		"them its stacks end in [other]",
	[OMITTED_BLOCKER_IDS] = "many threads waited for each other, so some of the threads behind waits are "
				"known only by name",
	[OMITTED_CHAIN_END] = "a chain of waits has more than 8 threads, and is shown only that far",
	[OMITTED_LONG_CYCLE] =
		"a chain of waits has more than 1024 threads, and was not searched for a deadlock",
	[OMITTED_UNCHECKED_CYCLE] = "some threads seem to be deadlocked, but could not be read to confirm it",
	[OMITTED_OWNER_READINGS] =
		"there were too many waits for locks to read each owner at each tick, so some "
		"owners are a few ticks old",
	[OMITTED_LIBC_LAYOUT] =
		"wprof does not know how the target's C library lays out some of its locks or "
		"threads, so those waits lack the thread behind them, and deadlocks through them "
		"are not found",
	[OMITTED_SYSTEM_LOCKS] =
		"/proc/locks cannot be read, so a file lock's holder is found only if it is in "
		"the profile",
	[OMITTED_SET_MEMBERS] =
		"only the first 1024 descriptors of a poll or select, and 16384 of an epoll, were "
		"looked at",
	[OMITTED_MANY_DESCRIPTORS] =
		"only the first 65536 descriptors of a process were searched for the other "
		"ends of pipes and sockets, and for file locks",
	[OMITTED_STUCK_DESCRIPTORS] =
		"a process has a file open on a file system that does not answer, so some "
		"waits lack the thread behind them",
	[OMITTED_LAST_WAITERS] =
		"there were too many pipes and sockets to remember which thread serves each, so "
		"some waits lack the thread behind them",
	[OMITTED_SOCKET_ADDRESSES] =
		"many sockets were closed before they could be looked up, so their waits have "
		"no address, as in [on:tcp]",
	[OMITTED_UNIX_PEERS] =
		"the other ends of Unix sockets are unknown: that needs the kernel's unix_diag, and "
		"root for another network namespace",
	[OMITTED_TCP_STATES] = "it is unknown which TCP connections await a reply: that needs the kernel's "
			       "tcp_diag, and root for another network namespace",
	[OMITTED_KERNEL_STACKS] =
		"a blocked thread's kernel stack needs root, so only its wait channel is shown",
	[OMITTED_KERNEL_NAMES] = "/proc/kallsyms does not name some kernel functions, which read [kernel]",
};

const char *omission_note(enum omission omission)
{
	return notes[omission];
}
