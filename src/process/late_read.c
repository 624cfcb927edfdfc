/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/late_read.h"

#include <pthread.h>
#include <string.h>

#include "base/alloc.h"
#include "base/array.h"
#include "base/completion.h"
#include "base/macros.h"
#include "process/stuck.h"

enum { BLOCK_BYTES = 1024, MAX_BLOCKS = 4096, MAX_CACHED_READ_BYTES = 4 * BLOCK_BYTES };

struct cached_block {
	uint64_t address;
	bool readable;
	unsigned char bytes[BLOCK_BYTES];
};

/* It reads into memory of its own, and frees itself if the reader has given up on it. */
struct late_worker {
	pthread_t thread;
	struct completion asked, answered;
	atomic_bool decided; /* set by whichever comes first: the answer or the timeout */
	struct stuck_read *stuck;

	pid_t pid, tid;
	ARRAY(struct scatter_read) reads; /* if there are none, the worker exits */
	ARRAY(unsigned char) bytes;
};

static void destroy_worker(struct late_worker *worker)
{
	array_deinit(&worker->reads);
	array_deinit(&worker->bytes);
	free(worker);
}

static bool read_through(struct late_worker *worker, pid_t tid)
{
	memory_read_scattered(tid, worker->reads.items, worker->reads.count);
	array_each(read, &worker->reads)
		if (read->done)
			return true;
	return false;
}

static void *work(void *argument)
{
	struct late_worker *worker = argument;

	while (completion_wait(&worker->asked, COMPLETION_NO_DEADLINE) && worker->reads.count) {
		if (!read_through(worker, worker->tid) && worker->tid != worker->pid)
			read_through(worker, worker->pid);
		if (atomic_exchange(&worker->decided, true)) {
			stuck_end(worker->stuck);
			destroy_worker(worker);
			break;
		}
		completion_post(&worker->answered);
	}
	return NULL;
}

static bool start_worker(struct late_reader *reader)
{
	struct late_worker *worker = xcalloc(1, sizeof(*worker));

	if (pthread_create(&worker->thread, NULL, work, worker) == 0)
		reader->worker = worker;
	else
		free(worker);
	return reader->worker;
}

static bool await_answer(struct late_reader *reader)
{
	struct late_worker *worker = reader->worker;
	pthread_t thread = worker->thread;

	if (completion_wait(&worker->answered, clock_now_ns() + STUCK_TIMEOUT_NS))
		return true;
	worker->stuck = stuck_begin(reader->pid, STUCK_MEMORY);
	if (atomic_exchange(&worker->decided, true)) {
		stuck_end(worker->stuck);
		return completion_wait(&worker->answered, COMPLETION_NO_DEADLINE);
	}
	pthread_detach(thread);
	reader->worker = NULL;
	return false;
}

static void ask(struct late_reader *reader, const struct scatter_read *reads, size_t count)
{
	struct late_worker *worker = reader->worker;
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
		total += reads[i].size;
	array_reserve(&worker->bytes, total + 1);
	worker->reads.count = 0;
	for (size_t i = 0, at = 0; i < count; at += reads[i++].size)
		array_push(&worker->reads, (struct scatter_read){ reads[i].address, worker->bytes.items + at,
								  reads[i].size });
	worker->pid = reader->pid;
	worker->tid = reader->tid;
	worker->decided = false;
	completion_post(&worker->asked);
}

void late_read_scattered(struct late_reader *reader, struct scatter_read *reads, size_t count)
{
	for (size_t i = 0; i < count; i++)
		reads[i].done = false;
	if (!count || stuck_lately(reader->pid, STUCK_MEMORY) || (!reader->worker && !start_worker(reader)))
		return;
	reader->last_read_ns = clock_now_ns();
	ask(reader, reads, count);
	if (!await_answer(reader))
		return;
	for (size_t i = 0; i < count; i++) {
		const struct scatter_read *answer = &reader->worker->reads.items[i];

		reads[i].done = answer->done;
		if (answer->done)
			memcpy(reads[i].buffer, answer->buffer, answer->size);
	}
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
	struct late_worker *worker = reader->worker;

	table_deinit(&reader->blocks);
	if (!worker)
		return;
	worker->reads.count = 0;
	completion_post(&worker->asked);
	pthread_join(worker->thread, NULL);
	destroy_worker(worker);
}

void late_reader_begin(struct late_reader *reader, pid_t pid, pid_t tid)
{
	reader->pid = pid;
	reader->tid = tid;
	if (reader->blocks.count)
		table_clear(&reader->blocks);
}
