/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "wakers/wake_ring.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/native.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "sampler/perf_ring.h"

/* At least the size of a sample. */
enum { SAMPLE_BYTES = WAKE_RING_STACK_BYTES + 1024 };

struct perf_event_attr wake_ring_attr(uint32_t type, uint64_t config, bool with_stack)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW |
			       (with_stack ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
		.sample_regs_user = with_stack ? native_perf_mask : 0,
		.sample_stack_user = with_stack ? WAKE_RING_STACK_BYTES : 0,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1, /* by default, a poll ends when half of the buffer has been written */
		.exclude_hv = 1,
		.disabled = 1,
	};
}

int wake_ring_open_event(const struct perf_event_attr *attr, pid_t tid, int leader_fd)
{
	return (int)syscall(SYS_perf_event_open, attr, tid, -1, leader_fd, PERF_FLAG_FD_CLOEXEC);
}

static size_t mapped_bytes(const struct wake_ring *ring)
{
	return (size_t)getpagesize() + ring->size;
}

bool wake_ring_open(struct wake_ring *ring, struct perf_event_attr attr, size_t size)
{
	attr.context_switch = 1;
	ring->size = size;
	ring->fd = wake_ring_open_event(&attr, ring->tid, -1);
	if (ring->fd < 0)
		return false;
	ring->page = mmap(NULL, mapped_bytes(ring), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
	if (ring->page == MAP_FAILED) {
		auto_close(&ring->fd);
		ring->page = NULL;
	}
	return ring->page;
}

void wake_ring_close(struct wake_ring *ring)
{
	munmap(ring->page, mapped_bytes(ring));
	close(ring->fd);
	ring->page = NULL;
}

int wake_ring_attach(const struct wake_ring *ring, const struct perf_event_attr *attr, int leader_fd)
{
	int fd = wake_ring_open_event(attr, ring->tid, leader_fd);

	if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0)
		return fd;
	auto_close(&fd);
	return -1;
}

void wake_ring_enable(const struct wake_ring *ring, bool enabled)
{
	ioctl(ring->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static uint32_t take_half_word(struct ring_cursor *cursor)
{
	uint32_t half;

	perf_ring_take(cursor, &half, sizeof(half));
	return half;
}

static struct snapshot *take_snapshot(const struct wake_ring *ring, struct ring_cursor *cursor)
{
	unsigned char bytes[WAKE_RING_STACK_BYTES];
	struct snapshot snapshot = { ring->pid, ring->tid, .bytes = bytes };

	if (!perf_ring_take_registers(cursor, &snapshot) || !perf_ring_take_stack(cursor, &snapshot))
		return NULL;
	return snapshot_clone(&snapshot);
}

/* Takes what follows a sample's time. */
static void take_sample(const struct wake_ring *ring, struct ring_cursor *cursor, uint64_t end,
			struct ring_record *record)
{
	record->address = perf_ring_take_word(cursor);
	record->cpu = take_half_word(cursor);
	take_half_word(cursor);

	uint32_t raw_size = take_half_word(cursor);
	struct ring_cursor after_raw = { cursor->buffer, cursor->size, cursor->at + raw_size };

	perf_ring_take(cursor, record->raw, MIN(raw_size, sizeof(record->raw)));
	if (after_raw.at < end)
		record->snapshot = take_snapshot(ring, &after_raw);
}

static void take_switch(struct ring_cursor *cursor, uint16_t misc, struct ring_record *record)
{
	record->cpu = take_half_word(cursor);
	if (misc & PERF_RECORD_MISC_SWITCH_OUT)
		record->kind = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RING_PREEMPTED : RING_BLOCKED;
	else
		record->kind = RING_SWITCH_IN;
}

void wake_ring_read(struct wake_ring *ring, int64_t until_ns, ring_record_list *records)
{
	const unsigned char *buffer = (const unsigned char *)ring->page + getpagesize();
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->page->data_tail, at = tail;
	int64_t sampled_ns = until_ns;

	for (struct perf_event_header header; at < head; at += header.size) {
		struct ring_cursor cursor = { buffer, ring->size, at };

		perf_ring_take(&cursor, &header, sizeof(header));
		if (header.type != PERF_RECORD_SAMPLE && header.type != PERF_RECORD_SWITCH)
			continue;

		struct ring_record record = { RING_SAMPLE, ring->tid, (int64_t)perf_ring_take_word(&cursor) };

		if (record.time_ns >= until_ns)
			break;
		if (header.type == PERF_RECORD_SAMPLE)
			take_sample(ring, &cursor, at + header.size, &record);
		else
			take_switch(&cursor, header.misc, &record);
		if (at - tail + SAMPLE_BYTES <= ring->size)
			sampled_ns = record.time_ns;
		array_push(records, record);
	}
	/* The kernel's own record of a loss comes only with the next record that fits, which is too late. */
	head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	__atomic_store_n(&ring->page->data_tail, at, __ATOMIC_RELEASE);
	if (head - tail + SAMPLE_BYTES > ring->size)
		array_push(records,
			   (struct ring_record){ RING_FULL, ring->tid, sampled_ns + 1, clock_now_ns() });
}
