/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads a stopped thread's registers, and undoes what the interrupt did to its system call. */
#pragma once

#include "sampler/syscall_rules.h"
#include "sampler/tracer.h"

struct syscall_restart {
	struct native_stop stop;
	struct syscall call;
	struct syscall_insn site;
	struct syscall_verdict verdict;
	bool restarted, filtered;
};

/* Needs no state, and may be done twice.  False if the thread has been killed. */
bool syscall_restart_repair(const struct tracer_event *event, struct syscall_restart *repair);

/* Repairs and releases each of the caller's threads that has stopped.  False if it traces no more. */
bool syscall_restart_release_stopped(void);

/*
 * Whether a thread has a seccomp filter beyond wprof's own.  That may kill it for
 * restart_syscall, by which the kernel resumes a timed sleep, and which it never calls unwatched.
 */
bool syscall_restart_has_own_filter(pid_t tid);
