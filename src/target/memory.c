/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "target/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/errand.h"
#include "target/guard.h"
#include "target/proc.h"

#define PATIENCE_NS (500 * NS_PER_MS)

/* For kernels built without process_vm_readv, and seccomp filters that forbid it. */
static ssize_t read_mem_file(pid_t tid, uint64_t address, void *buffer, size_t size)
{
	AUTO_CLOSE int fd = proc_open(tid, 0, "mem");

	if (fd < 0 || address > INT64_MAX)
		return -1;
	guard_enter(tid);
	ssize_t got = pread(fd, buffer, size, (off_t)address);
	guard_leave();
	return got;
}

size_t memory_read(pid_t tid, uint64_t address, void *buffer, size_t size)
{
	struct iovec local = { buffer, size }, remote = { (void *)(uintptr_t)address, size };

	guard_enter(tid);
	ssize_t got = process_vm_readv(tid, &local, 1, &remote, 1, 0);
	guard_leave();
	if (got < 0 && (errno == ENOSYS || errno == EPERM))
		got = read_mem_file(tid, address, buffer, size);
	return got < 0 ? 0 : (size_t)got;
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
	if (!errand_run(run_read, free, job, PATIENCE_NS))
		return 0;
	size = job->size;
	memcpy(buffer, job->bytes, size);
	free(job);
	return size;
}
