/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "process/guard.h"
#include "process/proc.h"
#include "process/stuck.h"

enum { READS_PER_CALL = 512 };

struct remote_read {
	pid_t tid;
	const struct iovec *local, *remote;
	size_t count;
};

static ssize_t read_remote(void *argument)
{
	const struct remote_read *transfer = argument;

	return process_vm_readv(transfer->tid, transfer->local, transfer->count, transfer->remote,
				transfer->count, 0);
}

/* For kernels without process_vm_readv, and seccomp filters against it (tests/targets/without_syscall.c). */
static ssize_t read_mem_file(pid_t tid, uint64_t address, void *buffer, size_t size)
{
	AUTO_CLOSE int fd = proc_open(tid, 0, "mem");

	return fd < 0 || address > INT64_MAX ? -1 : proc_read_locked(fd, tid, buffer, size, address);
}

size_t memory_read(pid_t tid, uint64_t address, void *buffer, size_t size)
{
	struct iovec local = { buffer, size }, remote = { (void *)(uintptr_t)address, size };
	ssize_t got = guard_call(tid, read_remote, &(struct remote_read){ tid, &local, &remote, 1 });

	if (got < 0 && (errno == ENOSYS || errno == EPERM))
		got = read_mem_file(tid, address, buffer, size);
	return got < 0 ? 0 : (size_t)got;
}

/* Returns how many of the first reads were done.  The kernel stops at the first that fails. */
static size_t read_together(pid_t tid, struct scatter_read *reads, size_t count)
{
	struct iovec local[READS_PER_CALL], remote[READS_PER_CALL];
	size_t done = 0;

	for (size_t i = 0; i < count; i++) {
		local[i] = (struct iovec){ reads[i].buffer, reads[i].size };
		remote[i] = (struct iovec){ (void *)(uintptr_t)reads[i].address, reads[i].size };
	}

	ssize_t left = guard_call(tid, read_remote, &(struct remote_read){ tid, local, remote, count });

	for (; done < count && left >= (ssize_t)reads[done].size; done++) {
		reads[done].done = true;
		left -= (ssize_t)reads[done].size;
	}
	return done;
}

void memory_read_scattered(pid_t tid, struct scatter_read *reads, size_t count)
{
	for (size_t at = 0; at < count;) {
		struct scatter_read *next = &reads[at];
		size_t done = read_together(tid, next, MIN(count - at, READS_PER_CALL));

		/* Retry a failed read alone, since memory_read can fall back to /proc. */
		if (!done)
			next->done = memory_read(tid, next->address, next->buffer, next->size) == next->size;
		at += MAX(done, 1);
	}
}

struct read_job {
	pid_t tid;
	uint64_t address;
	size_t size;
	char bytes[];
};

static void run_read(void *argument)
{
	struct read_job *job = argument;

	job->size = memory_read(job->tid, job->address, job->bytes, job->size);
}

size_t memory_read_or_give_up(pid_t tid, uint64_t address, void *buffer, size_t size)
{
	struct read_job *job = xmalloc(sizeof(*job) + size);

	*job = (struct read_job){ .tid = tid, .address = address, .size = size };
	if (!stuck_try(tid, STUCK_MEMORY, run_read, free, job, STUCK_TIMEOUT_NS))
		return 0;
	size = job->size;
	memcpy(buffer, job->bytes, size);
	free(job);
	return size;
}
