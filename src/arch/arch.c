/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "arch/arch.h"

#include <elf.h>
#include <linux/net.h>

#include "arch/code.h"
#include "base/macros.h"

const struct arch *arch_for_elf(unsigned machine, unsigned elf_class)
{
	const struct arch *arch = elf_class == ELFCLASS64 ? arch_native() : arch_compat();

	return arch && arch->elf_machine == machine ? arch : NULL;
}

bool code_decode_before(const struct arch *arch, struct code code, uint64_t address, unsigned kinds,
			struct instruction *instruction)
{
	bool found = false;

	for (unsigned length = 1; length <= ARCH_MAX_CALL_BYTES; length++) {
		struct instruction candidate;

		if (!code_decode(arch, code, address - length, &candidate) || candidate.length != length ||
		    !(kinds >> candidate.kind & 1))
			continue;
		/* A direct call's tail can decode as an indirect call: prefer a direct one into this code. */
		if (!found ||
		    (candidate.kind == INSTRUCTION_CALL && candidate.target - code.address < code.size))
			*instruction = candidate;
		found = true;
	}
	return found;
}

/* System calls that the kernel headers at build time may lack.  Every ABI numbers them alike. */
enum { FIRST_RECENT_SYSCALL = 441 };
static const char *const recent_syscalls[] = {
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
	if (number >= FIRST_RECENT_SYSCALL && number - FIRST_RECENT_SYSCALL < (long)COUNT_OF(recent_syscalls))
		return recent_syscalls[number - FIRST_RECENT_SYSCALL];
	return "unknown";
}

void syscall_identify(struct syscall *call, const struct arch *abi, long number)
{
	call->abi = abi;
	call->number = number;
	syscall_rename(call, name_of(abi, number));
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
