/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Copying the stacks of a Go thread while it stands still. */
#pragma once

#include "process/snapshot.h"
#include "runtimes/go/go_process.h"

/* Starts zeroed. */
struct go_thread {
	_Atomic uint64_t m; /* a guess, from either thread, that is checked at each use; or 0 */

	/* For the sampling thread: */
	pid_t inner_tid; /* or 0 */
	bool searched;
	uint64_t c_calls_made; /* and the goroutine that was in the last of them, at the last late copy */
	struct go_g caller;
};

/* The operation copy_stacks of unwind/runtime.h.  It makes no system call in a process without Go. */
bool go_thread_copy(void *process, void *thread, struct snapshot *snapshot);
