/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads a stopped thread's registers, and undoes what the interrupt did to its system call. */
#pragma once

#include "sampler/syscall_rules.h"
#include "sampler/tracer.h"

struct syscall_restart {
	struct native_stop stop;
	struct syscall call;
	struct syscall_insn insn; /* the code before PC, if the thread entered the kernel by a system call */
	struct syscall_verdict verdict;
	bool restarted;
	bool filtered;	 /* restarted from the beginning because of syscall_restart_has_own_filter */
	bool after_exec; /* the thread has just returned from a system call into other code */
};

/* Fills in `repair` and acts on it.  Safe to repeat on one stop.  False if the thread has been killed. */
bool syscall_restart_repair(const struct tracer_event *event, struct syscall_restart *repair);

/* Repairs and releases each stopped thread that the caller traces.  False once it traces none. */
bool syscall_restart_release_stopped(void);

/*
 * Whether a thread has more seccomp filters than wprof.  The kernel resumes an interrupted sleep with
 * restart_syscall, which such a filter may answer by killing the thread (tests/targets/filtered.c).
 */
bool syscall_restart_has_own_filter(pid_t tid);
