/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "arch/arch.h"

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
	if (number >= 0 && number < abi->syscall_count && abi->syscall_names[number])
		return abi->syscall_names[number];
	if (number >= FIRST_RECENT_CALL && number - FIRST_RECENT_CALL < (long)COUNT_OF(recent_calls))
		return recent_calls[number - FIRST_RECENT_CALL];
	return "unknown";
}

void syscall_identify(struct syscall *call, const struct arch *abi, long number)
{
	call->abi = abi;
	call->number = number;
	call->name = name_of(abi, number);
}
