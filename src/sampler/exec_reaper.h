/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Ends a deadlock between the worker and a target's exec (tests/targets/exec_chain.c).  PTRACE_SEIZE waits
 * for an exec in the thread's process, and the exec waits until the traced threads that it has killed are
 * reaped.  So in a tick that seizes one thread while another is traced, a timer has the watchdog reap them.
 */
#pragma once

#include <stdbool.h>

#include "process/guard.h"

struct exec_reaper {
	int timer_fd; /* for the watchdog to poll */
	bool armed;
	_Atomic pid_t pid; /* of the latest seize, whose thread the exec may have killed by now */
};

/* Leaves `timer_fd` negative if it fails. */
void exec_reaper_init(struct exec_reaper *reaper);
void exec_reaper_deinit(struct exec_reaper *reaper);

/* For the worker: before each PTRACE_SEIZE in process `pid`, and at the end of the tick. */
void exec_reaper_arm(struct exec_reaper *reaper, pid_t pid);
void exec_reaper_disarm(struct exec_reaper *reaper);

/* For the watchdog, when the timer has expired.  `guard` is the worker's. */
void exec_reaper_run(struct exec_reaper *reaper, struct guard *guard);
