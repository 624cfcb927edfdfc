/* SPDX-License-Identifier: GPL-3.0-or-later */
/* without_syscall NAME COMMAND...: runs a command under a seccomp filter that forbids one system call. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "target.h"

#ifndef SYS_openat2
#define SYS_openat2 437
#endif

static unsigned number_of(const char *call)
{
	if (strcmp(call, "ptrace") == 0)
		return SYS_ptrace;
	if (strcmp(call, "perf_event_open") == 0)
		return SYS_perf_event_open;
	if (strcmp(call, "openat2") == 0)
		return SYS_openat2;
	require(strcmp(call, "process_vm_readv") == 0, call);
	return SYS_process_vm_readv;
}

int main(int argc, char **argv)
{
	require(argc > 2, "usage");

	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number_of(argv[1]), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
			!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program),
		"prctl");
	execvp(argv[2], argv + 2);
	require(false, argv[2]);
	return 2;
}
