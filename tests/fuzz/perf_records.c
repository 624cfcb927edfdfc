/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The records in a perf event's ring buffer.  The kernel sets their sizes, so the harness keeps those
 * consistent.  The input chooses the records, their contents, and where the buffer wraps around.
 */
#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "arch/native.h"
#include "base/alloc.h"
#include "wakers/wake_ring.h"

enum { WORD = 8, RING_BYTES = WAKE_RING_LEAST_BYTES, LARGEST_RECORD = WAKE_RING_STACK_BYTES + 1024 };

struct ring_writer {
	unsigned char *buffer;
	uint64_t head;
	const uint8_t *input;
	size_t size, used;
	ARRAY(size_t) stack_sizes; /* of each record that the reader is to return */
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t next_byte(struct ring_writer *writer)
{
	return writer->used < writer->size ? writer->input[writer->used++] : 0;
}

static void put(struct ring_writer *writer, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		writer->buffer[writer->head++ % RING_BYTES] = ((const unsigned char *)bytes)[i];
}

static void put_word(struct ring_writer *writer, uint64_t word)
{
	put(writer, &word, sizeof(word));
}

static void put_input(struct ring_writer *writer, size_t size)
{
	while (size--)
		put(writer, &(unsigned char){ (unsigned char)next_byte(writer) }, 1);
}

/* Returns how many bytes of the stack it has filled. */
static size_t put_sample(struct ring_writer *writer)
{
	uint32_t raw_size = (uint32_t)(next_byte(writer) % 16 * WORD + sizeof(raw_size));
	size_t abi = next_byte(writer) % 4,
	       room = next_byte(writer) % (WAKE_RING_STACK_BYTES / 128 + 1) * 128;
	size_t filled = room * next_byte(writer) / UINT8_MAX;

	put_input(writer, WORD + WORD); /* the address and the CPU */
	put(writer, &raw_size, sizeof(raw_size));
	put_input(writer, raw_size);
	/* An event that asks for no stack. */
	if (abi > PERF_SAMPLE_REGS_ABI_64)
		return 0;
	put_word(writer, abi);
	put_input(writer, abi ? WORD * (size_t)__builtin_popcountll(native_perf_mask) : 0);
	put_word(writer, abi ? room : 0);
	if (!abi || !room)
		return 0;
	writer->head += room;
	put_word(writer, filled);
	return filled;
}

static void put_record(struct ring_writer *writer)
{
	static const uint32_t types[] = { PERF_RECORD_SAMPLE, PERF_RECORD_SWITCH, PERF_RECORD_THROTTLE };
	struct perf_event_header header = { types[next_byte(writer) % COUNT_OF(types)] };
	struct ring_writer start = *writer;
	size_t filled = 0;

	header.misc = (uint16_t)(next_byte(writer) << 8);
	writer->head += sizeof(header);
	put_word(writer, writer->stack_sizes.count); /* the time */
	if (header.type == PERF_RECORD_SAMPLE)
		filled = put_sample(writer);
	else
		put_input(writer, WORD);
	if (header.type != PERF_RECORD_THROTTLE)
		array_push(&writer->stack_sizes, filled);
	header.size = (uint16_t)(writer->head - start.head);
	put(&start, &header, sizeof(header));
}

static void check_records(struct wake_ring *ring, const struct ring_writer *writer)
{
	ring_record_list records = { 0 };
	size_t count = 0;

	wake_ring_read(ring, INT64_MAX, &records);
	array_each(record, &records) {
		if (record->kind == RING_FULL)
			continue;
		assert(record->time_ns == (int64_t)count && count < writer->stack_sizes.count);
		assert((record->snapshot ? record->snapshot->byte_count : 0) ==
		       writer->stack_sizes.items[count]);
		snapshot_destroy(record->snapshot);
		count++;
	}
	assert(count == writer->stack_sizes.count && ring->page->data_tail == writer->head);
	array_deinit(&records);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE struct perf_event_mmap_page *page = xcalloc(1, (size_t)getpagesize() + RING_BYTES);
	struct ring_writer writer = { (unsigned char *)page + getpagesize(), .input = data, .size = size };

	page->data_tail = writer.head = RING_BYTES - WORD * next_byte(&writer);
	while (writer.used < size && writer.head - page->data_tail + LARGEST_RECORD <= RING_BYTES)
		put_record(&writer);
	page->data_head = writer.head;
	check_records(&(struct wake_ring){ .page = page, .size = RING_BYTES }, &writer);
	array_deinit(&writer.stack_sizes);
	return 0;
}
