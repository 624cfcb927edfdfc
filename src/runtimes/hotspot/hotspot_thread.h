/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One thread of a JVM: which JavaThread it is, its name, and what the sampler thread reads of it. */
#pragma once

#include "runtimes/hotspot/hotspot_process.h"

/* Starts zeroed. */
struct hotspot_thread {
	_Atomic uint64_t address; /* of its JavaThread, or 0; the collector thread sets it */
	uint32_t collections;	  /* for the sampler thread: see hotspot_state_copy */

	/* For the collector thread: */
	pid_t inner_tid;
	int64_t first_seen_ns, named_ns;
};

/* Operations of unwind/runtime.h.  They make no system call in a process without a JVM. */
bool hotspot_thread_copy(void *process, void *self, struct snapshot *snapshot);
bool hotspot_thread_explain_wait(void *process, void *thread, const struct snapshot *snapshot, uint64_t futex,
				 struct runtime_wait *wait);
const char *hotspot_thread_name(void *process, void *thread);

/* After each walk: finds the thread's JavaThread, and now and then reads its name. */
void hotspot_thread_identify(struct hotspot_jvm *jvm, struct walk *walk);
