/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The ring buffers of a thread's clock and of its context switches.  The kernel sets the sizes in a clock's
 * records, so the harness keeps those consistent, and checks which sample is read.  The input chooses the
 * records, their contents, when they are read, and where the buffer wraps around.  The kernel may overwrite
 * the switches while they are read, so any bytes stand for those.
 */
#include <assert.h>

/* No interface makes a clock without a real event. */
#include "sampler/perf.c" /* NOLINT(bugprone-suspicious-include) */

enum { WORD = 8, RING_BYTES = SMALL_BUFFER, MAX_READS = 8, LARGEST_REST = 4096, PERIOD_NS = 1 << 20 };

struct written_sample {
	int64_t time_ns; /* 0: there is no sample */
	size_t stack_bytes, kernel_count;
	bool has_registers, in_kernel;
};

struct ring_writer {
	unsigned char *buffer;
	uint64_t head;
	const uint8_t *input;
	size_t size, used;
	bool exec;

	/* Since the last read: */
	struct written_sample oldest, newest;
	int64_t records_lost;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t next_byte(struct ring_writer *writer)
{
	return writer->used < writer->size ? writer->input[writer->used++] : 0;
}

static void put_word(struct ring_writer *writer, uint64_t word)
{
	memcpy(writer->buffer + writer->head % RING_BYTES, &word, WORD);
	writer->head += WORD;
}

static size_t put_callchain(struct ring_writer *writer)
{
	size_t length = next_byte(writer), markers = next_byte(writer), count = 0;

	put_word(writer, length);
	for (size_t i = 0; i < length; i++) {
		bool is_marker = markers >> i % 8 & 1;

		put_word(writer, is_marker ? (uint64_t)PERF_CONTEXT_KERNEL : count++);
	}
	return MIN(count, PERF_MAX_KERNEL_FRAMES);
}

/* The stack is the bytes 1 and 2, with whatever the buffer held between them. */
static size_t put_stack(struct ring_writer *writer, size_t room)
{
	size_t filled = room * next_byte(writer) / UINT8_MAX;

	put_word(writer, room);
	if (!room)
		return 0;
	writer->buffer[writer->head % RING_BYTES] = 1;
	if (filled > 1)
		writer->buffer[(writer->head + filled - 1) % RING_BYTES] = 2;
	writer->head += room;
	put_word(writer, filled);
	return filled;
}

static void put_sample(struct ring_writer *writer, const struct perf_clock *clock, uint16_t misc)
{
	size_t spare = RING_BYTES - LARGEST_REST - (writer->head - clock->page->data_tail);
	size_t abi = next_byte(writer) % (PERF_SAMPLE_REGS_ABI_64 + 1), room = next_byte(writer) * 248;
	struct written_sample sample = {
		.time_ns = (int64_t)writer->head,
		.has_registers = abi != PERF_SAMPLE_REGS_ABI_NONE,
		.in_kernel = (misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER,
	};

	put_word(writer, (uint64_t)sample.time_ns);
	put_word(writer, next_byte(writer) * PERIOD_NS / 16); /* the event's count */
	if (clock->kernel_frames)
		sample.kernel_count = put_callchain(writer);
	put_word(writer, abi);

	uint64_t value = next_byte(writer) * UINT64_C(0x0101010101010101);

	for (int i = 0; abi && i < __builtin_popcountll(native_perf_mask); i++)
		put_word(writer, value);
	sample.stack_bytes = put_stack(writer, abi ? MIN(room, spare) : 0);
	if (writer->exec)
		return;
	writer->newest = sample;
	if (!writer->oldest.time_ns)
		writer->oldest = sample;
}

static void put_record(struct ring_writer *writer, const struct perf_clock *clock)
{
	static const uint32_t types[] = { PERF_RECORD_SAMPLE, PERF_RECORD_COMM, PERF_RECORD_LOST,
					  PERF_RECORD_THROTTLE };
	struct perf_event_header header = { types[next_byte(writer) % COUNT_OF(types)] };
	uint64_t start_at = writer->head;

	header.misc = (uint16_t)(next_byte(writer) * 0x101);
	writer->head += sizeof(header);
	if (header.type == PERF_RECORD_SAMPLE) {
		put_sample(writer, clock, header.misc);
	} else {
		size_t number = next_byte(writer);

		put_word(writer, UINT64_MAX);
		put_word(writer, number);
		writer->records_lost += header.type == PERF_RECORD_LOST ? (int64_t)number : 0;
		writer->exec |= header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC);
	}
	header.size = (uint16_t)(writer->head - start_at);
	memcpy(writer->buffer + start_at % RING_BYTES, &header, sizeof(header));
}

static void check_read(struct perf_clock *clock, const struct ring_writer *writer, bool oldest)
{
	static unsigned char bytes[SNAPSHOT_MAX_BYTES];
	const struct written_sample *sample = oldest ? &writer->oldest : &writer->newest;
	struct snapshot snapshot = { .bytes = bytes };
	struct perf_kernel_frames kernel;
	struct perf_preview preview = perf_clock_peek(clock, oldest);
	struct perf_batch batch = perf_clock_read(clock, oldest, &snapshot, &kernel);

	assert(clock->page->data_tail == writer->head);
	assert(batch.exec == writer->exec && batch.records_lost == writer->records_lost);
	assert(preview.in_kernel == (sample->has_registers && sample->in_kernel));
	assert(kernel.count == sample->kernel_count);
	for (size_t i = 0; i < kernel.count; i++)
		assert(kernel.addresses[i] == i);
	if (clock->user_only && batch.outcome == PERF_NO_STACK)
		return;
	if (!sample->stack_bytes) {
		assert(batch.outcome == (sample->time_ns || writer->exec ? PERF_NO_STACK : PERF_NOT_DUE));
		return;
	}
	assert(batch.outcome == PERF_SAMPLED && perf_clock_sample_ns(&snapshot) == sample->time_ns);
	assert(snapshot.regions[0].address == preview.sp && snapshot.regions[0].size == sample->stack_bytes);
	assert(bytes[0] == 1 && (sample->stack_bytes == 1 || bytes[sample->stack_bytes - 1] == 2));
}

/* A pipe stands for the event, from which the clock reads its count. */
static void run_clock(const uint8_t *data, size_t size)
{
	AUTO_FREE struct perf_event_mmap_page *page = xcalloc(1, page_size() + RING_BYTES);
	struct ring_writer writer = { (unsigned char *)page + page_size(), .input = data, .size = size };
	size_t flags = next_byte(&writer);
	int fds[2], result = pipe2(fds, O_NONBLOCK);

	assert(result == 0);

	struct perf_clock clock = {
		fds[0], page, RING_BYTES, PERIOD_NS, .user_only = flags & 1, .kernel_frames = flags & 2
	};

	page->data_tail = writer.head = 2 * RING_BYTES - WORD * next_byte(&writer);
	for (int i = 0; i < MAX_READS && writer.used < size; i++) {
		size_t choice = next_byte(&writer);
		int64_t count_ns = (int64_t)next_byte(&writer) * PERIOD_NS / 16;

		for (size_t left = choice / 4;
		     left && writer.head - page->data_tail + LARGEST_REST + WORD <= RING_BYTES; left--)
			put_record(&writer, &clock);
		page->data_head = writer.head;
		result = (int)write(fds[1], &count_ns, sizeof(count_ns));
		assert(result == sizeof(count_ns));
		if (choice % 4 == 3)
			perf_clock_start(&clock, PERIOD_NS);
		else
			check_read(&clock, &writer, choice & 1);
		writer.oldest = writer.newest = (struct written_sample){ 0 };
		writer.records_lost = 0;
	}
	close(fds[0]);
	close(fds[1]);
}

/* The first byte says how far before the buffer's end the rest begins. */
static void read_switches(const uint8_t *data, size_t size)
{
	AUTO_FREE struct perf_switches *switches = xcalloc(2, page_size());
	unsigned char *buffer = (unsigned char *)switches + page_size();
	struct snapshot snapshot = { 0 };
	struct perf_switch last;

	switches->page.data_head = -(uint64_t)data[0];
	for (size_t i = 1; i < MIN(size, page_size()); i++)
		buffer[(switches->page.data_head + i - 1) % page_size()] = data[i];
	if (perf_switches_read(switches, &last, &snapshot))
		assert(perf_switches_unchanged(switches, &last) && last.has_registers == !!snapshot.arch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	run_clock(data, size);
	read_switches(data, size);
	return 0;
}
