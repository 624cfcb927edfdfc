/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The collector thread's reads of a target's memory, made some time after a sample and while the target
 * runs.  A read can block for good, so a second thread makes it, at a cost of two context switches.  While
 * a process does not answer (see stuck.h), reads of it fail at once.
 */
#pragma once

#include "base/table.h"
#include "process/memory.h"

struct late_reader {
	pid_t pid, tid;
	struct table blocks;	       /* the cache */
	struct timeout_thread *thread; /* makes the reads; or NULL */
	int64_t last_read_ns;	       /* by clock_now_ns, or 0 */
};

void late_reader_init(struct late_reader *reader);
void late_reader_deinit(struct late_reader *reader);

/* Empties the cache, and chooses the process.  Reads go through `tid` for as long as that thread lives. */
void late_reader_begin(struct late_reader *reader, pid_t pid, pid_t tid);

/*
 * Reads all of a range, or fails.  A small read fetches the blocks around it, and later reads of those cost
 * nothing and see no change until late_reader_begin.
 */
bool late_read(struct late_reader *reader, uint64_t address, void *buffer, size_t size);

/* As memory_read_scattered, for the cost of one late_read.  It does not use the cache. */
void late_read_scattered(struct late_reader *reader, struct scatter_read *reads, size_t count);
