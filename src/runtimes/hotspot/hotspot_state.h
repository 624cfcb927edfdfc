/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the sampler thread reads of a JVM with each sample, and attaches to the snapshot. */
#pragma once

#include "process/snapshot.h"
#include "runtimes/hotspot/hotspot_amd64.h"
#include "runtimes/hotspot/hotspot_stamp.h"

struct hotspot_state {
	struct hotspot_gc_range gc_range;

	/* Of a blocked thread, in place of the registers that /proc does not show; or zeros: */
	uint64_t thread; /* its JavaThread */
	struct hotspot_anchor anchor;
};

/*
 * One system call.  `thread` is the JavaThread, or 0.  `collections` is the count at the thread's last
 * sample, which this updates: a sample by perf was taken some time between that and now.
 */
void hotspot_state_copy(const struct hotspot_vm *vm, uint64_t thread, uint32_t *collections,
			struct snapshot *snapshot);

/* Without an attachment, the range is unknown and the rest is zeros. */
struct hotspot_state hotspot_state_of(const struct snapshot *snapshot);
