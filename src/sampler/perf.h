/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Stacks of a running thread from a perf event, which the kernel copies without stopping the thread. */
#pragma once

#include "base/error.h"
#include "process/snapshot.h"

enum { PERF_MAX_KERNEL_FRAMES = 64 };

/* What use of perf events the system allows. */
struct perf_access {
	bool allowed;
	bool kernel; /* a thread is also sampled while it is in the kernel */
	int fd;
};

struct perf_kernel_frames {
	uint64_t addresses[PERF_MAX_KERNEL_FRAMES];
	size_t count;
};

/* Finds out what is allowed.  If nothing is, `error` says which setting forbids it. */
bool perf_access_init(struct perf_access *access, struct error *error);
void perf_access_deinit(struct perf_access *access);

/* A task-clock event that samples about once per `period_ns` of run time.  NULL on failure, with errno. */
struct perf_clock *perf_clock_create(const struct perf_access *access, pid_t tid, int64_t period_ns,
				     bool kernel_frames);
void perf_clock_destroy(struct perf_clock *clock);

struct perf_batch {
	bool found;	/* the snapshot has the newest sample */
	int64_t run_ns; /* the run time that all the new samples represent */
	int64_t records_lost;
};

/* Empties the clock's buffer.  Sets the snapshot's origin, ABI, registers and stack. */
struct perf_batch perf_clock_read(struct perf_clock *clock, struct snapshot *snapshot,
				  struct perf_kernel_frames *kernel);
