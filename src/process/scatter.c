/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/scatter.h"

#include <sys/uio.h>

#include "base/macros.h"
#include "process/guard.h"
#include "process/memory.h"

enum { READS_PER_CALL = 512 };

/* Returns how many of the first reads were done.  The kernel stops at the first that fails. */
static size_t read_together(pid_t tid, struct scatter_read *reads, size_t count)
{
	struct iovec local[READS_PER_CALL], remote[READS_PER_CALL];
	size_t done = 0;

	for (size_t i = 0; i < count; i++) {
		local[i] = (struct iovec){ reads[i].buffer, reads[i].size };
		remote[i] = (struct iovec){ (void *)(uintptr_t)reads[i].address, reads[i].size };
	}
	guard_enter(tid);
	ssize_t left = process_vm_readv(tid, local, count, remote, count, 0);
	guard_leave();
	for (; done < count && left >= (ssize_t)reads[done].size; done++) {
		reads[done].done = true;
		left -= (ssize_t)reads[done].size;
	}
	return done;
}

void scatter_read(pid_t tid, struct scatter_read *reads, size_t count)
{
	for (size_t at = 0; at < count;) {
		struct scatter_read *next = &reads[at];
		size_t done = read_together(tid, next, MIN(count - at, READS_PER_CALL));

		/* Retry a failed read alone: memory_read falls back to /proc if process_vm_readv is
		 * forbidden. */
		if (!done)
			next->done = memory_read(tid, next->address, next->buffer, next->size) == next->size;
		at += MAX(done, 1);
	}
}
