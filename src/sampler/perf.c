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

/* Ring buffers count as locked memory, so there is a smaller size to fall back on, which holds one sample. */
enum { LARGE_BUFFER = 256 << 10, SMALL_BUFFER = 64 << 10 };

/*
 * A clock starts fast, so that a thread has a stack from the tick that found it, however briefly it
 * lives.  Until it is read it costs the thread a few percent.  For some more samples it runs as fast as its
 * buffer allows, since a sample that lags its tick by half a period would skew a short life.
 *
 * PERF_EVENT_IOC_REFRESH could take just one sample at each tick, but hangs Linux 6.16 and 6.17.
 */
#define MIN_PERIOD_NS (100 * NS_PER_US)
enum { FIRST_DIVISOR = 100, EARLY_DIVISOR = 4, EARLY_READS = 6 };

/* An odd period keeps an event from running in step with work that repeats at the sampling rate. */
enum { PERIOD_PER_MILLE = 1031 };

struct perf_clock {
	int fd;
	struct perf_event_mmap_page *page;
	size_t buffer_size;
	int64_t period_ns, final_period_ns;
	unsigned reads;	  /* that found it expired */
	int64_t began_ns; /* the event's count when its present period began, as far as that is known */
	bool user_only, kernel_frames;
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

static bool start(struct perf_clock *clock, pid_t tid, size_t buffer_size)
{
	struct perf_event_attr attr = {
		.sample_period = (uint64_t)clock->period_ns,
		.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
			       (clock->kernel_frames ? PERF_SAMPLE_CALLCHAIN : 0),
		.sample_regs_user = native_perf_mask,
		.sample_stack_user = PERF_STACK_BYTES,
		.sample_max_stack = clock->kernel_frames ? PERF_MAX_KERNEL_FRAMES : 0,
		.exclude_kernel = clock->user_only,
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

static int64_t due_period_ns(const struct perf_clock *clock)
{
	int divisor = !clock->reads ? FIRST_DIVISOR : clock->reads < EARLY_READS ? EARLY_DIVISOR : 1;

	return MAX(clock->final_period_ns / divisor, MIN_PERIOD_NS);
}

struct perf_clock *perf_clock_create(const struct perf_access *access, pid_t tid, int64_t period_ns,
				     bool kernel_frames)
{
	struct perf_clock clock = { .final_period_ns = period_ns * PERIOD_PER_MILLE / 1000,
				    .user_only = !access->kernel,
				    .kernel_frames = kernel_frames && access->kernel };

	clock.period_ns = due_period_ns(&clock);
	if (!start(&clock, tid, LARGE_BUFFER) && !start(&clock, tid, SMALL_BUFFER))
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

static bool take_registers(struct ring_cursor *cursor, struct snapshot *snapshot)
{
	uint64_t values[ARCH_MAX_REGISTERS], abi = take_word(cursor);

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return false;
	take(cursor, values, sizeof(*values) * (size_t)__builtin_popcountll(native_perf_mask));
	snapshot->origin = SNAPSHOT_PERF;
	snapshot->arch = native_decode_perf(values, abi == PERF_SAMPLE_REGS_ABI_32, &snapshot->registers);
	return true;
}

/* A sample has the size of its stack area, then that area, and then how much of it was filled. */
static bool take_stack(struct ring_cursor *cursor, struct snapshot *snapshot)
{
	uint64_t room = take_word(cursor);
	struct ring_cursor after = { cursor->buffer, cursor->size, cursor->at + room };
	uint64_t filled = room ? take_word(&after) : 0;

	filled = MIN(filled, room);
	take(cursor, snapshot_extend(snapshot, snapshot->registers.value[snapshot->arch->sp], filled),
	     filled);
	return filled > 0;
}

/* What a clock's buffer holds. */
struct ring_contents {
	uint64_t head;
	int64_t records_lost;
	bool full;

	/* Of the chosen sample: */
	struct ring_cursor registers; /* `buffer` is NULL if there is no sample */
	int64_t count_ns;
};

static struct ring_contents scan(const struct perf_clock *clock, bool oldest,
				 struct perf_kernel_frames *kernel)
{
	struct ring_contents ring = { .head = __atomic_load_n(&clock->page->data_head, __ATOMIC_ACQUIRE) };
	struct ring_cursor cursor = { (const unsigned char *)clock->page + page_size(), clock->buffer_size };
	struct perf_event_header header;

	for (uint64_t at = clock->page->data_tail; at < ring.head; at += header.size) {
		cursor.at = at;
		take(&cursor, &header, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE && !(oldest && ring.registers.buffer)) {
			ring.registers = cursor;
		} else if (header.type == PERF_RECORD_LOST) {
			take_word(&cursor);
			ring.records_lost += (int64_t)take_word(&cursor);
		}
	}
	ring.full = ring.head - clock->page->data_tail + PERF_STACK_BYTES > clock->buffer_size;
	kernel->count = 0;
	if (ring.registers.buffer)
		ring.count_ns = (int64_t)take_word(&ring.registers);
	if (ring.registers.buffer && clock->kernel_frames)
		take_kernel_frames(&ring.registers, kernel);
	return ring;
}

uint64_t perf_clock_peek(const struct perf_clock *clock, bool oldest)
{
	struct perf_kernel_frames kernel;
	struct ring_contents ring = scan(clock, oldest, &kernel);
	struct snapshot snapshot;

	if (!ring.registers.buffer || !take_registers(&ring.registers, &snapshot))
		return 0;
	return snapshot.registers.value[snapshot.arch->sp];
}

static int64_t read_count_ns(const struct perf_clock *clock)
{
	int64_t count_ns;

	return read(clock->fd, &count_ns, sizeof(count_ns)) == sizeof(count_ns) ? count_ns : 0;
}

/*
 * A clock that may sample only user mode expires in the kernel too, but leaves no record.  Its count of run
 * time shows whether the expiry that is wanted, the first since the last read or the latest, was one of
 * those.
 */
static bool expired_in_kernel(struct perf_clock *clock, const struct ring_contents *ring, bool oldest)
{
	int64_t count_ns = read_count_ns(clock), period_ns = clock->period_ns;
	int64_t expiries = MAX(count_ns - clock->began_ns - period_ns / 8, 0) / period_ns;
	bool missed = expiries > 0;

	if (ring->registers.buffer && oldest)
		missed = ring->count_ns - clock->began_ns > period_ns + period_ns / 2;
	else if (ring->registers.buffer)
		missed = !ring->full && count_ns - ring->count_ns > period_ns + period_ns / 8;
	clock->began_ns = MAX(clock->began_ns + expiries * period_ns, ring->count_ns);
	return missed;
}

static void slow_down(struct perf_clock *clock)
{
	clock->reads += clock->reads < EARLY_READS;

	int64_t period_ns = due_period_ns(clock);

	if (period_ns == clock->period_ns || ioctl(clock->fd, PERF_EVENT_IOC_PERIOD, &period_ns))
		return;
	clock->period_ns = period_ns;
	if (clock->user_only)
		clock->began_ns = read_count_ns(clock);
}

struct perf_batch perf_clock_read(struct perf_clock *clock, bool oldest, struct snapshot *snapshot,
				  struct perf_kernel_frames *kernel)
{
	struct ring_contents ring = scan(clock, oldest, kernel);
	/* A clock that still runs fast is meant to overflow its buffer. */
	struct perf_batch batch = { .records_lost = clock->reads < EARLY_READS ? 0 : ring.records_lost };

	if (clock->user_only && expired_in_kernel(clock, &ring, oldest))
		batch.outcome = PERF_NO_STACK;
	else if (ring.registers.buffer)
		batch.outcome =
			take_registers(&ring.registers, snapshot) && take_stack(&ring.registers, snapshot) ?
				PERF_SAMPLED :
				PERF_NO_STACK;
	if (batch.outcome != PERF_NOT_DUE)
		slow_down(clock);
	__atomic_store_n(&clock->page->data_tail, ring.head, __ATOMIC_RELEASE);
	return batch;
}
