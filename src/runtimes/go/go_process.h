/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What is known about Go in one process.  The collector thread finds the runtime in the image, and
 * publishes it for the sampler thread at once: until then, a snapshot of a running thread has only the
 * stack that the thread is on.  Of several Go runtimes in one process, only the first is read.
 */
#pragma once

#include <stdatomic.h>

#include "base/token_bucket.h"
#include "runtimes/go/go_pc_cache.h"
#include "runtimes/go/go_runtime.h"
#include "unwind/walk.h"

/* What the walk in progress remembers between its Go frames. */
struct go_walk {
	bool begun; /* if not, the rest is left over from an earlier walk */
	bool has_state;
	bool state_is_coming; /* the thread's next snapshot should have the state */
	bool scheduling;      /* a frame of the scheduler lies below */
	struct go_state state;
	uint64_t callback_sp;	       /* on g0, of the next callback outwards */
	uint64_t beyond_pc, beyond_sp; /* the Go frame beyond the C frames that are being walked, or 0 */
};

struct go_process {
	_Atomic(const struct go_runtime *) runtime; /* or NULL */

	/* The rest is for the collector thread. */
	pid_t pid, tid; /* reads go through `tid` once the main thread has exited */
	struct unwind_process *unwind;
	struct address_space *space;
	struct go_walk walk;
	struct table pc_cache;		     /* see go_pc_cache.h */
	ARRAY(struct go_runtime *) runtimes; /* all ever published: the sampler thread may hold an old one */
	uint64_t space_version;
	struct go_table *table; /* of the runtime */
	bool gave_up;		/* on finding the runtime, until the executable mappings change */
	unsigned failed_searches;
	int64_t next_search_ns;
	struct table ms; /* by thread id */
	struct token_bucket listing_limit;
	unsigned char *scan_bytes; /* for the snapshots of parked goroutines; NULL before the first scan */
};

/* The collector thread's reads of the target, run with a timeout.  Each begins with this struct. */
struct go_job {
	void (*run)(struct go_job *job);
	void (*destroy)(void *job);
	struct go_runtime runtime;
	pid_t tid; /* through which to read */
	pid_t spare_tid;
	int64_t cpu_ns; /* what it cost */
};

/* These three are operations of unwind/runtime.h. */
void *go_process_create(struct unwind_process *unwind);
void go_process_destroy(void *self);
void go_process_begin_walk(struct walk *walk);

/* The runtime, if one has been found and is still there. */
const struct go_runtime *go_process_runtime(const struct go_process *process);

/* The runtime, once it has also started and its lists of ms and gs have been located; else NULL. */
const struct go_runtime *go_process_locate(struct go_process *process);

/* Looks for a runtime in the image at `location`, unless one is known already. */
void go_process_detect(struct go_process *process, struct code_location location);

/* The address that a thread's m had lately, or 0.  `wrong_m` is an earlier answer that proved wrong. */
uint64_t go_process_find_m(struct go_process *process, pid_t tid, uint64_t wrong_m);

/* Runs a job on the heap.  False if the target is stuck: the job is no longer the caller's. */
bool go_process_run(struct go_process *process, struct go_job *job);
