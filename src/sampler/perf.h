/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Stacks of a running thread from a perf event, which the kernel copies without stopping the thread. */
#pragma once

#include "base/error.h"
#include "process/snapshot.h"

enum { PERF_MAX_KERNEL_FRAMES = 64, PERF_STACK_BYTES = 63 << 10 };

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

/*
 * A task-clock event that takes a sample after each `period_ns` of run time.  A `single` one has room for
 * only one sample at a time, and is quicker to make.  NULL on failure, with errno.
 */
struct perf_clock *perf_clock_create(const struct perf_access *access, pid_t tid, int64_t period_ns,
				     bool kernel_frames, bool single);
void perf_clock_destroy(struct perf_clock *clock);

/* Empties the clock's buffer, and starts the clock afresh with this period. */
void perf_clock_start(struct perf_clock *clock, int64_t period_ns);

/* A stopped clock keeps its samples.  It still costs its thread about 0.4 us for each context switch. */
void perf_clock_stop(struct perf_clock *clock);

/* Of the sample that perf_clock_read would give.  `sp` is 0 if there is none. */
struct perf_preview {
	uint64_t sp;
	bool in_kernel;
};

struct perf_preview perf_clock_peek(const struct perf_clock *clock, bool oldest);

enum perf_outcome {
	PERF_NOT_DUE,  /* the clock has not expired since the last read */
	PERF_SAMPLED,  /* the snapshot has the sample */
	PERF_NO_STACK, /* it expired in the kernel where that is forbidden, or in an exec or exit */
};

struct perf_batch {
	enum perf_outcome outcome;
	bool exec; /* the thread has called exec; no sample from after that is ever given */
	int64_t records_lost;
};

/*
 * Empties the clock's buffer, and gives its newest sample or its oldest.  Sets the snapshot's origin,
 * ABI, registers and stack.
 */
struct perf_batch perf_clock_read(struct perf_clock *clock, bool oldest, struct snapshot *snapshot,
				  struct perf_kernel_frames *kernel);

/* When the kernel took a snapshot that perf_clock_read has filled; 0 for any other. */
int64_t perf_clock_sample_ns(const struct snapshot *snapshot);

/* A record of a thread's context switches, which sets no timer.  NULL on failure. */
struct perf_switches *perf_switches_create(const struct perf_access *access, pid_t tid);
void perf_switches_destroy(struct perf_switches *switches);

/* How a thread left its CPU. */
struct perf_switch {
	uint64_t serial; /* see perf_switches_unchanged */
	bool preempted;

	/* Only where a thread may be sampled in the kernel: */
	bool has_registers;
	int64_t time_ns;
};

/* False if the thread is on a CPU, or has not left one yet.  Sets the snapshot's ABI and registers. */
bool perf_switches_read(const struct perf_switches *switches, struct perf_switch *last,
			struct snapshot *snapshot);

/* Whether the thread has had no CPU since that switch. */
bool perf_switches_unchanged(const struct perf_switches *switches, const struct perf_switch *last);
