/* SPDX-License-Identifier: GPL-3.0-or-later */
/* filtered: works and sleeps until it reads a line.  Its seccomp filter kills it for restart_syscall. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "target.h"

int main(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_restart_syscall, 0, 1),
		BPF_STMT(BPF_RET, SECCOMP_RET_KILL),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	require(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
			!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter),
		"prctl");
	say("ready");
	for (; poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0) == 0; spin_ms(0.05))
		require(usleep(50) == 0, "usleep");
	return 0;
}
