/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One thread of a JVM: which JavaThread it is, its name, and what the sampler thread reads of it. */
#pragma once

#include "runtimes/hotspot/hotspot_process.h"

enum { HOTSPOT_MAX_THREAD_NAME_BYTES = 256 };

/* Starts zeroed. */
struct hotspot_thread {
	_Atomic uint64_t address; /* of its JavaThread, or 0; the collector thread sets it */
	_Atomic unsigned misses;  /* waits in a row that a collection has hidden; the sampler sets it */
	uint32_t collections;	  /* for the sampler thread: see hotspot_state_copy */

	/* For the collector thread: */
	pid_t inner_tid;
	int64_t first_seen_ns, checked_ns;
	char name[HOTSPOT_MAX_THREAD_NAME_BYTES]; /* or "" */
	struct hotspot_stamp name_stamp;	  /* of the reference to it */
};

/* Operations of unwind/runtime.h.  They make no system call in a process without a JVM. */
bool hotspot_thread_copy(void *process, void *self, struct snapshot *snapshot);
bool hotspot_thread_explain_wait(void *process, void *self, const struct snapshot *snapshot, uint64_t futex,
				 struct runtime_wait *wait);
const char *hotspot_thread_name(void *process, void *self);

/* After each walk: finds the thread's JavaThread, and keeps its name current. */
void hotspot_thread_identify(struct hotspot_jvm *jvm, struct walk *walk);
