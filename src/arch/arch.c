/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "arch/arch.h"

#include <linux/net.h>

#include "base/macros.h"

/* Every ABI numbers these alike.  The headers at build time may be too old to have them. */
enum { FIRST_RECENT_CALL = 441 };
static const char *const recent_calls[] = {
	"epoll_pwait2",	     "mount_setattr",
	"quotactl_fd",	     "landlock_create_ruleset",
	"landlock_add_rule", "landlock_restrict_self",
	"memfd_secret",	     "process_mrelease",
	"futex_waitv",	     "set_mempolicy_home_node",
	"cachestat",	     "fchmodat2",
	"map_shadow_stack",  "futex_wake",
	"futex_wait",	     "futex_requeue",
	"statmount",	     "listmount",
	"lsm_get_self_attr", "lsm_set_self_attr",
	"lsm_list_modules",  "mseal",
	"setxattrat",	     "getxattrat",
	"listxattrat",	     "removexattrat",
	"open_tree_attr",
};

static const char *name_of(const struct arch *abi, long number)
{
	if (number >= 0 && number < SYSCALL_NUMBERS && abi->syscall_names[number])
		return abi->syscall_names[number];
	if (number >= FIRST_RECENT_CALL && number - FIRST_RECENT_CALL < (long)COUNT_OF(recent_calls))
		return recent_calls[number - FIRST_RECENT_CALL];
	return "unknown";
}

void syscall_identify(struct syscall *call, const struct arch *abi, long number)
{
	bool cached = number >= 0 && number < SYSCALL_NUMBERS;

	call->abi = abi;
	call->number = number;
	call->name = name_of(abi, number);
	call->traits = cached ? abi->syscall_traits[number] : NULL;
	if (call->traits)
		return;
	call->traits = syscall_traits_named(call->name);
	if (cached)
		abi->syscall_traits[number] = call->traits;
}

void syscall_rename(struct syscall *call, const char *name)
{
	call->name = name;
	call->traits = syscall_traits_named(name);
}

bool syscall_unwrap(struct syscall *call, pid_t tid, size_t (*read)(pid_t, uint64_t, void *, size_t))
{
	/* The operations that can block. */
	static const char *const names[] = {
		[SYS_CONNECT] = "connect",   [SYS_ACCEPT] = "accept",	  [SYS_ACCEPT4] = "accept4",
		[SYS_SEND] = "sendto",	     [SYS_SENDTO] = "sendto",	  [SYS_SENDMSG] = "sendmsg",
		[SYS_SENDMMSG] = "sendmmsg", [SYS_RECV] = "recvfrom",	  [SYS_RECVFROM] = "recvfrom",
		[SYS_RECVMSG] = "recvmsg",   [SYS_RECVMMSG] = "recvmmsg",
	};
	uint32_t operation = (uint32_t)call->args[0], words[SYSCALL_ARGS] = { 0 };

	if (!call->abi || call->traits->object != SYSCALL_ON_SOCKETCALL || operation >= COUNT_OF(names) ||
	    !names[operation])
		return true;

	size_t size = read(tid, (uint32_t)call->args[1], words, sizeof(words));

	syscall_rename(call, names[operation]);
	for (size_t i = 0; i < SYSCALL_ARGS; i++)
		call->args[i] = words[i];
	return size >= sizeof(*words);
}
