/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The back-off from processes that do not answer.  A read of a target can block for good,
 * and then costs wprof a timeout and a thread (see guard.h and base/timeout.h).  Whoever abandons
 * such a read records it here, so that optional reads need not find out the same way.
 *
 * A process is stuck for as long as an abandoned read of it is still blocked.  Optional reads
 * then keep away for as long again, up to two seconds, since such a process often blocks anew.
 * Stacks are not optional: the sampler avoids only the processes on which it is stuck itself.
 *
 * Any thread may call these.  Only those that run a job take a lock or wait.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/clock.h"
#include "base/timeout.h"

#define STUCK_TIMEOUT_NS (500 * NS_PER_MS)

/* What does not answer.  Each kind is recorded apart: a dead mount says nothing about memory. */
enum stuck_kind {
	STUCK_MEMORY,	  /* the memory, and the /proc files that take its lock, such as maps */
	STUCK_OPEN_FILES, /* a file system on which the process has a file open */
};

struct stuck_read;

/* Records an abandoned read.  Call stuck_end when the read returns.  NULL if there is no room. */
struct stuck_read *stuck_begin(pid_t pid, enum stuck_kind kind);
void stuck_end(struct stuck_read *read); /* accepts NULL */

/* Whether to skip an optional read: the process is stuck, or was a moment ago. */
bool stuck_lately(pid_t pid, enum stuck_kind kind);

/* For a process that has exited, so that the next one with its pid is not taken for stuck. */
void stuck_forget(pid_t pid);

/* timeout_run for a read of a process, which is recorded if it times out. */
bool stuck_try(pid_t pid, enum stuck_kind kind, void (*run)(void *job), void (*discard)(void *job), void *job,
	       int64_t timeout_ns);

/* The same for timeout_run_on. */
bool stuck_try_on(struct timeout_thread **kept, pid_t pid, enum stuck_kind kind, void (*run)(void *job),
		  void (*discard)(void *job), void *job, int64_t timeout_ns);

/*
 * stuck_try for an optional read, with STUCK_TIMEOUT_NS.  False if the read timed out
 * or, by stuck_lately, was not tried.  Either way, the job then belongs to `discard`.
 */
bool stuck_run(pid_t pid, enum stuck_kind kind, void (*run)(void *job), void (*discard)(void *job),
	       void *job);
bool stuck_run_on(struct timeout_thread **kept, pid_t pid, enum stuck_kind kind, void (*run)(void *job),
		  void (*discard)(void *job), void *job);
