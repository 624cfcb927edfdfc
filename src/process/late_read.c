/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/late_read.h"

#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "process/stuck.h"

enum { BLOCK_BYTES = 1024, MAX_BLOCKS = 4096, MAX_CACHED_READ_BYTES = 4 * BLOCK_BYTES };

struct cached_block {
	uint64_t address;
	bool readable;
	unsigned char bytes[BLOCK_BYTES];
};

/* The reads go to the job's own memory, which follows `reads`, since the caller may give up on them. */
struct late_job {
	pid_t pid, tid;
	size_t count;
	struct scatter_read reads[];
};

static struct late_job *create_job(const struct late_reader *reader, const struct scatter_read *reads,
				   size_t count)
{
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += reads[i].size;

	struct late_job *job = xmalloc(sizeof(*job) + count * sizeof(*reads) + total);
	char *bytes = (char *)(job->reads + count);

	*job = (struct late_job){ reader->pid, reader->tid, count };
	for (size_t i = 0; i < count; bytes += reads[i++].size)
		job->reads[i] = (struct scatter_read){ reads[i].address, bytes, reads[i].size };
	return job;
}

/* False if none of the reads was done. */
static bool read_through(struct late_job *job, pid_t tid)
{
	memory_read_scattered(tid, job->reads, job->count);
	for (size_t i = 0; i < job->count; i++)
		if (job->reads[i].done)
			return true;
	return false;
}

static void run_job(void *argument)
{
	struct late_job *job = argument;

	if (!read_through(job, job->tid) && job->tid != job->pid)
		read_through(job, job->pid);
}

void late_read_scattered(struct late_reader *reader, struct scatter_read *reads, size_t count)
{
	for (size_t i = 0; i < count; i++)
		reads[i].done = false;
	if (!count || stuck_lately(reader->pid, STUCK_MEMORY))
		return;

	struct late_job *job = create_job(reader, reads, count);

	reader->last_read_ns = clock_now_ns();
	if (!stuck_try_on(&reader->thread, reader->pid, STUCK_MEMORY, run_job, free, job, STUCK_TIMEOUT_NS))
		return;
	for (size_t i = 0; i < count; i++) {
		reads[i].done = job->reads[i].done;
		if (reads[i].done)
			memcpy(reads[i].buffer, job->reads[i].buffer, reads[i].size);
	}
	free(job);
}

static bool read_uncached(struct late_reader *reader, uint64_t address, void *buffer, size_t size)
{
	struct scatter_read read = { address, buffer, size };

	late_read_scattered(reader, &read, 1);
	return read.done;
}

static const struct cached_block *block_at(struct late_reader *reader, uint64_t address)
{
	bool added;

	if (reader->blocks.count == MAX_BLOCKS)
		table_clear(&reader->blocks);

	struct cached_block *block = table_put(&reader->blocks, &address, &added);

	if (added)
		block->readable = read_uncached(reader, address, block->bytes, BLOCK_BYTES);
	return block;
}

bool late_read(struct late_reader *reader, uint64_t address, void *buffer, size_t size)
{
	if (size > MAX_CACHED_READ_BYTES)
		return read_uncached(reader, address, buffer, size);
	while (size) {
		size_t skip = address % BLOCK_BYTES, part = MIN(size, BLOCK_BYTES - skip);
		const struct cached_block *block = block_at(reader, address - skip);

		if (!block->readable)
			return false;
		buffer = mempcpy(buffer, block->bytes + skip, part);
		address += part;
		size -= part;
	}
	return true;
}

void late_reader_init(struct late_reader *reader)
{
	*reader = (struct late_reader){ 0 };
	table_init(&reader->blocks, sizeof(uint64_t), sizeof(struct cached_block));
}

void late_reader_deinit(struct late_reader *reader)
{
	table_deinit(&reader->blocks);
	timeout_thread_destroy(reader->thread);
}

void late_reader_begin(struct late_reader *reader, pid_t pid, pid_t tid)
{
	reader->pid = pid;
	reader->tid = tid;
	if (reader->blocks.count)
		table_clear(&reader->blocks);
}
