/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "arch/native.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "process/guard.h"
#include "process/proc.h"

/* Ring buffers count as locked memory, so there is a smaller size to fall back on. */
enum { SAMPLES_PER_BUFFER = 4, SAMPLE_OVERHEAD = 1024, LARGE_BUFFER = 256 << 10, SMALL_BUFFER = 64 << 10 };

/* The first sample comes early, since a thread may not live long. */
enum { FIRST_PERIOD_DIVISOR = 3 };

/* An odd period keeps an event from running in step with work that repeats at the sampling rate. */
enum { PERIOD_PER_MILLE = 1031 };

struct perf_clock {
	int fd;
	struct perf_event_mmap_page *page;
	size_t buffer_size;
	int64_t period_ns;
	bool settled; /* the short first period is over */
	bool kernel_frames;
};

/* A position in the ring buffer. */
struct ring_cursor {
	const unsigned char *buffer;
	uint64_t size, at;
};

static int open_event(struct perf_event_attr *attr, pid_t tid)
{
	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_TASK_CLOCK;
	attr->exclude_hv = 1;
	guard_enter(tid);
	long fd = syscall(SYS_perf_event_open, attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	guard_leave();
	return (int)fd;
}

static bool explain_refusal(int cause, struct error *error)
{
	AUTO_CLOSE int fd = open("/proc/sys/kernel/perf_event_paranoid", O_RDONLY | O_CLOEXEC);
	char text[16];

	if (proc_reread(fd, 0, text, sizeof(text)) <= 0)
		return error_set(error, "this kernel has no perf events");

	long level = strtol(text, NULL, 10);

	if (level > 2 && cause == EACCES && geteuid() != 0)
		return error_set(error,
				 "kernel.perf_event_paranoid is %ld, which forbids perf events; "
				 "run as root, or set it to 2 or less",
				 level);
	return error_set(error,
			 "a seccomp filter or a security module forbids perf_event_open (%s); "
			 "in a container, add the PERFMON capability",
			 strerror(cause));
}

/* The trial event stays open: a system's first event takes milliseconds to set up, too long for a tick. */
bool perf_access_init(struct perf_access *access, struct error *error)
{
	struct perf_event_attr attr = { .disabled = 1 };

	access->fd = open_event(&attr, 0);
	access->kernel = access->fd >= 0;
	if (!access->kernel) {
		attr.exclude_kernel = 1;
		access->fd = open_event(&attr, 0);
	}
	access->allowed = access->fd >= 0;
	return access->allowed || explain_refusal(errno, error);
}

void perf_access_deinit(struct perf_access *access)
{
	if (access->allowed)
		close(access->fd);
}

static size_t page_size(void)
{
	return (size_t)getpagesize();
}

static bool start(struct perf_clock *clock, const struct perf_access *access, pid_t tid, size_t buffer_size)
{
	struct perf_event_attr attr = {
		.sample_period = (uint64_t)clock->period_ns / FIRST_PERIOD_DIVISOR,
		.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
			       (clock->kernel_frames ? PERF_SAMPLE_CALLCHAIN : 0),
		.sample_regs_user = native_perf_mask,
		.sample_stack_user = (uint32_t)(buffer_size / SAMPLES_PER_BUFFER - SAMPLE_OVERHEAD),
		.sample_max_stack = clock->kernel_frames ? PERF_MAX_KERNEL_FRAMES : 0,
		.exclude_kernel = !access->kernel,
		.exclude_callchain_user = 1,
		.watermark = 1, /* nothing polls the event, so the kernel need seldom signal it */
		.wakeup_watermark = (uint32_t)buffer_size,
	};

	clock->fd = open_event(&attr, tid);
	if (clock->fd < 0)
		return false;
	clock->buffer_size = buffer_size;
	clock->page = mmap(NULL, page_size() + buffer_size, PROT_READ | PROT_WRITE, MAP_SHARED, clock->fd, 0);
	if (clock->page == MAP_FAILED)
		auto_close(&clock->fd);
	return clock->page != MAP_FAILED;
}

struct perf_clock *perf_clock_create(const struct perf_access *access, pid_t tid, int64_t period_ns,
				     bool kernel_frames)
{
	struct perf_clock clock = { .period_ns = period_ns * PERIOD_PER_MILLE / 1000,
				    .kernel_frames = kernel_frames && access->kernel };

	if (!start(&clock, access, tid, LARGE_BUFFER) && !start(&clock, access, tid, SMALL_BUFFER))
		return NULL;
	return xmemdup(&clock, sizeof(clock));
}

void perf_clock_destroy(struct perf_clock *clock)
{
	if (!clock)
		return;
	munmap(clock->page, page_size() + clock->buffer_size);
	close(clock->fd);
	free(clock);
}

static void take(struct ring_cursor *cursor, void *bytes, size_t size)
{
	size_t start_at = cursor->at % cursor->size, first = MIN(size, cursor->size - start_at);

	memcpy(bytes, cursor->buffer + start_at, first);
	memcpy((char *)bytes + first, cursor->buffer, size - first);
	cursor->at += size;
}

static uint64_t take_word(struct ring_cursor *cursor)
{
	uint64_t word;

	take(cursor, &word, sizeof(word));
	return word;
}

static void take_kernel_frames(struct ring_cursor *cursor, struct perf_kernel_frames *kernel)
{
	for (uint64_t left = take_word(cursor); left > 0; left--) {
		uint64_t address = take_word(cursor);

		if (address < (uint64_t)PERF_CONTEXT_MAX && kernel->count < PERF_MAX_KERNEL_FRAMES)
			kernel->addresses[kernel->count++] = address;
	}
}

static bool take_user_stack(struct ring_cursor *cursor, struct snapshot *snapshot)
{
	uint64_t values[ARCH_MAX_REGISTERS], abi = take_word(cursor);

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return false;
	take(cursor, values, sizeof(*values) * (size_t)__builtin_popcountll(native_perf_mask));
	snapshot->origin = SNAPSHOT_PERF;
	snapshot->arch = native_decode_perf(values, abi == PERF_SAMPLE_REGS_ABI_32, &snapshot->registers);

	/* A sample has the size of its stack area, then that area, and then how much of it was filled. */
	uint64_t room = take_word(cursor);
	struct ring_cursor after = { cursor->buffer, cursor->size, cursor->at + room };
	uint64_t filled = room ? take_word(&after) : 0;

	filled = MIN(filled, room);
	take(cursor, snapshot_extend(snapshot, snapshot->registers.value[snapshot->arch->sp], filled),
	     filled);
	return filled > 0;
}

struct perf_batch perf_clock_read(struct perf_clock *clock, struct snapshot *snapshot,
				  struct perf_kernel_frames *kernel)
{
	uint64_t head = __atomic_load_n(&clock->page->data_head, __ATOMIC_ACQUIRE);
	struct ring_cursor cursor = { (const unsigned char *)clock->page + page_size(), clock->buffer_size,
				      0 };
	struct ring_cursor newest = cursor;
	struct perf_batch batch = { 0 };
	struct perf_event_header header;

	for (uint64_t at = clock->page->data_tail; at < head; at += header.size) {
		cursor.at = at;
		take(&cursor, &header, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE) {
			newest = cursor;
			batch.run_ns += clock->period_ns;
		} else if (header.type == PERF_RECORD_LOST) {
			take_word(&cursor);
			batch.records_lost += (int64_t)take_word(&cursor);
		}
	}
	kernel->count = 0;
	if (batch.run_ns && clock->kernel_frames)
		take_kernel_frames(&newest, kernel);
	batch.found = batch.run_ns && take_user_stack(&newest, snapshot);
	batch.run_ns += batch.records_lost * clock->period_ns;
	__atomic_store_n(&clock->page->data_tail, head, __ATOMIC_RELEASE);

	if (batch.run_ns && !clock->settled)
		clock->settled = ioctl(clock->fd, PERF_EVENT_IOC_PERIOD, &clock->period_ns) == 0;
	return batch;
}
