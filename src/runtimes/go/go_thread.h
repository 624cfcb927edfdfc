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

/*
 * On the sampling thread: adds the thread's state and the stacks that it leads to.
 * True if the stack at SP was among them.  Costs nothing in a process without Go.
 */
bool go_thread_copy(struct go_thread *thread, const struct go_process *process, struct snapshot *snapshot);

/*
 * The same after each sample by perf, when the thread has run on.  Only a goroutine
 * that has been in one call of C since before the sample is known to be as it was.
 */
void go_thread_copy_late(struct go_thread *thread, const struct go_process *process,
			 struct snapshot *snapshot);
