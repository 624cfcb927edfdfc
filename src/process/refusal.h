/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Why the kernel refuses access to a process.  It answers EPERM for a dozen reasons,
 * so the reason is worked out from facts, in the order of the checks in ptrace(2).
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "process/task.h"

enum refusal_presence {
	REFUSAL_ALIVE,
	REFUSAL_ABSENT,
	REFUSAL_HIDDEN, /* it exists, but not in /proc */
	REFUSAL_ZOMBIE,
	REFUSAL_KERNEL_THREAD,
	REFUSAL_SELF,
};

/* The values of kernel.yama.ptrace_scope.  A kernel without Yama acts as the first. */
enum yama_scope { YAMA_CLASSIC, YAMA_DESCENDANTS, YAMA_ADMIN, YAMA_NOBODY };

struct refusal_facts {
	int cause; /* an errno */

	/* The target. */
	pid_t pid;
	enum refusal_presence presence;
	char name[TASK_NAME_SIZE], owner[64];
	bool readable; /* its proc files pass the same check as an attach */
	bool other_user, other_group;
	bool changed_ids; /* its real, effective and saved ids differ */
	bool undumpable;
	bool more_capable; /* it has a capability that wprof lacks */
	pid_t tracer;
	char tracer_name[TASK_NAME_SIZE];

	/* wprof and the system. */
	bool root;
	bool may_trace;	     /* it has CAP_SYS_PTRACE */
	bool may_read_files; /* it has CAP_DAC_READ_SEARCH or CAP_DAC_OVERRIDE */
	bool confined;	     /* not even sudo would bring CAP_SYS_PTRACE */
	bool user_namespace; /* its capabilities hold only within one */
	bool seccomp;
	enum yama_scope yama;
};

/* Names the cause and the narrowest fix.  Looks at nothing but the facts. */
void refusal_explain(const struct refusal_facts *facts, struct error *error);

/* Whether wprof may read its own children, by the facts about wprof and the system. */
bool refusal_allows_launch(const struct refusal_facts *facts, struct error *error);
