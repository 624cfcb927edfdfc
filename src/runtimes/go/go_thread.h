/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Copies the stacks of a Go thread, and the go_state that links them, on the sampler thread. */
#pragma once

#include "process/snapshot.h"
#include "runtimes/go/go_process.h"

/* Starts zeroed. */
struct go_thread {
	_Atomic uint64_t m; /* a guess, or 0; either thread sets it, and each use checks it */

	/* For the sampler thread: */
	pid_t inner_tid; /* or 0 */
	bool searched;
	uint64_t c_calls_made; /* the m's count at the last sample by perf */
	struct go_g caller;
};

/* The operation copy_stacks of unwind/runtime.h.  It makes no system call in a process without Go. */
bool go_thread_copy(void *process, void *thread, struct snapshot *snapshot);
