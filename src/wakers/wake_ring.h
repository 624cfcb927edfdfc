/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The perf events of one thread, which share a ring buffer, and the records that they write. */
#pragma once

#include <linux/perf_event.h>

#include "process/snapshot.h"

enum {
	WAKE_RING_STACK_BYTES = 16 << 10,
	WAKE_RING_LEAST_BYTES = 64 << 10, /* room for three samples */
	WAKE_RING_RAW_BYTES = 48,
};

struct wake_ring {
	pid_t pid, tid;
	int fd; /* of the event that has the buffer, and that records the thread's context switches */
	struct perf_event_mmap_page *page; /* NULL while it is closed */
	size_t size;
};

struct ring_record {
	enum {
		RING_SAMPLE,
		RING_SWITCH_IN,
		RING_PREEMPTED,
		RING_BLOCKED,
		RING_FULL, /* records may have been lost from this time on, up to `until_ns` */
	} kind;
	pid_t tid;
	int64_t time_ns, until_ns;
	uint32_t cpu;

	/* Of a sample: */
	uint64_t address;			/* a watchpoint's */
	unsigned char raw[WAKE_RING_RAW_BYTES]; /* the start of a tracepoint's record */
	struct snapshot *snapshot;		/* NULL if it has no stack.  It has no maps. */
};

typedef ARRAY(struct ring_record) ring_record_list;

/* The attributes of a disabled event that samples each hit, in the form that wake_ring_read expects. */
struct perf_event_attr wake_ring_attr(uint32_t type, uint64_t config, bool with_stack);

/* perf_event_open for one thread, where 0 is the caller.  `leader_fd` may be -1. */
int wake_ring_open_event(const struct perf_event_attr *attr, pid_t tid, int leader_fd);

/* The caller has set `pid` and `tid`.  `size` is a power of two.  Failure leaves errno set. */
bool wake_ring_open(struct wake_ring *ring, struct perf_event_attr attr, size_t size);
void wake_ring_close(struct wake_ring *ring);

/* Opens a further event of the thread, which writes to the same buffer.  -1 on failure. */
int wake_ring_attach(const struct wake_ring *ring, const struct perf_event_attr *attr, int leader_fd);

void wake_ring_enable(const struct wake_ring *ring, bool enabled);

/* Moves the records from before `until_ns` to the list.  The caller destroys their snapshots. */
void wake_ring_read(struct wake_ring *ring, int64_t until_ns, ring_record_list *records);
