/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Whether to restart a system call that the kernel has forgotten by the time of a stop, as aarch64's does.
 * Two things that a kernel would know must then be worked out.  A handler that is about to run would have
 * ended the call without wprof.  And one that has just returned leaves the thread looking as if the
 * interrupt had ended the call, but with the handler's last value in the place of the first argument.
 */
#pragma once

#include "sampler/tracer.h"

enum restart_doubt {
	RESTART_IS_SAFE,
	RESTART_IS_NEEDLESS, /* a signal of the program's own accounts for the result */
	RESTART_IS_UNSAFE, /* the interrupt probably cut the call short, but its first argument is in doubt */
};

/* For a call that would be restarted if the kernel had kept it.  Reads the thread's memory and /proc. */
enum restart_doubt restart_doubt_judge(const struct tracer_event *event, const struct native_stop *stop,
				       const struct syscall *call);
