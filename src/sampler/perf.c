/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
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
#include "process/task.h"
#include "sampler/perf_ring.h"

/* Room for two samples.  Ring buffers count as locked memory, so there is a smaller size to fall back on. */
enum { LARGE_BUFFER = 128 << 10, SMALL_BUFFER = 64 << 10 };

struct perf_clock {
	int fd;
	struct perf_event_mmap_page *page;
	size_t buffer_size;
	int64_t period_ns;
	int64_t began_ns; /* the event's count when its present period began; kept if `user_only` */
	bool user_only, kernel_frames;
	bool exec; /* see struct perf_batch */
};

static const char time_attachment;

static int open_event(struct perf_event_attr *attr, pid_t tid)
{
	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = attr->config ?: PERF_COUNT_SW_TASK_CLOCK;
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

	/* Levels above 2 are a patch of Debian's and Ubuntu's, which does not know CAP_PERFMON. */
	if (level > 2 && cause == EACCES)
		return error_set(
			error,
			"kernel.perf_event_paranoid is %ld, which forbids perf events; %s, or set it to 2",
			level,
			geteuid() ? "run as root" : "give wprof CAP_SYS_ADMIN (CAP_PERFMON is not enough)");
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
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER | (clock->kernel_frames ? PERF_SAMPLE_CALLCHAIN : 0),
		.sample_regs_user = native_perf_mask,
		.sample_stack_user = PERF_STACK_BYTES,
		.sample_max_stack = clock->kernel_frames ? PERF_MAX_KERNEL_FRAMES : 0,
		.exclude_kernel = clock->user_only,
		.exclude_callchain_user = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.comm = 1,	/* for the record of an exec */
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
				     bool kernel_frames, bool single)
{
	struct perf_clock clock = { .period_ns = period_ns,
				    .user_only = !access->kernel,
				    .kernel_frames = kernel_frames && access->kernel };

	if ((single || !start(&clock, tid, LARGE_BUFFER)) && !start(&clock, tid, SMALL_BUFFER))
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

static void take_kernel_frames(struct ring_cursor *cursor, struct perf_kernel_frames *kernel)
{
	for (uint64_t left = perf_ring_take_word(cursor); left > 0; left--) {
		uint64_t address = perf_ring_take_word(cursor);

		if (address < (uint64_t)PERF_CONTEXT_MAX && kernel->count < PERF_MAX_KERNEL_FRAMES)
			kernel->addresses[kernel->count++] = address;
	}
}

/* What a clock's buffer holds. */
struct ring_contents {
	uint64_t head;
	int64_t records_lost;
	bool full, exec;

	/* Of the chosen sample: */
	struct ring_cursor registers; /* `buffer` is NULL if there is no sample */
	int64_t time_ns, count_ns;
	bool in_kernel;
};

static struct ring_contents scan(const struct perf_clock *clock, bool oldest,
				 struct perf_kernel_frames *kernel)
{
	struct ring_contents ring = { .head = __atomic_load_n(&clock->page->data_head, __ATOMIC_ACQUIRE),
				      .exec = clock->exec };
	struct ring_cursor cursor = { (const unsigned char *)clock->page + page_size(), clock->buffer_size };
	struct perf_event_header header;

	for (uint64_t at = clock->page->data_tail; at < ring.head; at += header.size) {
		cursor.at = at;
		perf_ring_take(&cursor, &header, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE && !ring.exec && !(oldest && ring.registers.buffer)) {
			ring.registers = cursor;
			ring.in_kernel =
				(header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
		} else if (header.type == PERF_RECORD_COMM) {
			ring.exec |= (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
		} else if (header.type == PERF_RECORD_LOST) {
			perf_ring_take_word(&cursor);
			ring.records_lost += (int64_t)perf_ring_take_word(&cursor);
		}
	}
	ring.full = ring.head - clock->page->data_tail + PERF_STACK_BYTES > clock->buffer_size;
	kernel->count = 0;
	if (ring.registers.buffer) {
		ring.time_ns = (int64_t)perf_ring_take_word(&ring.registers);
		ring.count_ns = (int64_t)perf_ring_take_word(&ring.registers);
	}
	if (ring.registers.buffer && clock->kernel_frames)
		take_kernel_frames(&ring.registers, kernel);
	return ring;
}

struct perf_preview perf_clock_peek(const struct perf_clock *clock, bool oldest)
{
	struct perf_kernel_frames kernel;
	struct ring_contents ring = scan(clock, oldest, &kernel);
	struct snapshot snapshot;

	if (!ring.registers.buffer || !perf_ring_take_registers(&ring.registers, &snapshot))
		return (struct perf_preview){ 0 };
	return (struct perf_preview){ snapshot.registers.value[snapshot.arch->sp], ring.in_kernel };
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

static void consume(struct perf_clock *clock, const struct ring_contents *ring)
{
	clock->exec = ring->exec;
	__atomic_store_n(&clock->page->data_tail, ring->head, __ATOMIC_RELEASE);
}

void perf_clock_start(struct perf_clock *clock, int64_t period_ns)
{
	struct perf_kernel_frames kernel;
	struct ring_contents ring = scan(clock, true, &kernel);

	consume(clock, &ring);
	if (ioctl(clock->fd, PERF_EVENT_IOC_PERIOD, &period_ns) == 0)
		clock->period_ns = period_ns;
	if (clock->user_only)
		clock->began_ns = read_count_ns(clock);
	ioctl(clock->fd, PERF_EVENT_IOC_ENABLE, 0);
}

void perf_clock_stop(struct perf_clock *clock)
{
	ioctl(clock->fd, PERF_EVENT_IOC_DISABLE, 0);
}

struct perf_batch perf_clock_read(struct perf_clock *clock, bool oldest, struct snapshot *snapshot,
				  struct perf_kernel_frames *kernel)
{
	struct ring_contents ring = scan(clock, oldest, kernel);
	struct perf_batch batch = { .exec = ring.exec, .records_lost = ring.records_lost };
	bool missed = clock->user_only && expired_in_kernel(clock, &ring, oldest);

	if (!missed && ring.registers.buffer && perf_ring_take_registers(&ring.registers, snapshot) &&
	    perf_ring_take_stack(&ring.registers, snapshot))
		batch.outcome = PERF_SAMPLED;
	else if (missed || ring.registers.buffer || ring.exec)
		batch.outcome = PERF_NO_STACK;
	if (batch.outcome == PERF_SAMPLED)
		snapshot_attach(snapshot, &time_attachment, &ring.time_ns, sizeof(ring.time_ns));
	consume(clock, &ring);
	return batch;
}

int64_t perf_clock_sample_ns(const struct snapshot *snapshot)
{
	const void *attached = snapshot_attachment(snapshot, &time_attachment);
	int64_t time_ns = 0;

	if (attached)
		memcpy(&time_ns, attached, sizeof(time_ns));
	return time_ns;
}

struct perf_switches {
	struct perf_event_mmap_page page; /* a page of records follows it, the newest first */
};

/* The kernel overwrites a buffer that is mapped read-only.  The mapping keeps the event open. */
struct perf_switches *perf_switches_create(const struct perf_access *access, pid_t tid)
{
	struct perf_event_attr attr = {
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER,
		.sample_regs_user = native_perf_mask,
		.exclude_kernel =
			!access->kernel, /* then there are no samples, only the records of switches */
		.context_switch = 1,
		.write_backward = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = (uint32_t)page_size(),
	};

	/* Before this release, a preemption's record is the same as a sleep's. */
	if (!task_kernel_is_at_least("4.17"))
		return NULL;

	AUTO_CLOSE int fd = open_event(&attr, tid);
	void *buffer = mmap(NULL, 2 * page_size(), PROT_READ, MAP_SHARED, fd, 0);

	return buffer == MAP_FAILED ? NULL : buffer;
}

void perf_switches_destroy(struct perf_switches *switches)
{
	if (switches)
		munmap(switches, 2 * page_size());
}

bool perf_switches_unchanged(const struct perf_switches *switches, const struct perf_switch *last)
{
	atomic_thread_fence(memory_order_acquire);
	return __atomic_load_n(&switches->page.data_head, __ATOMIC_RELAXED) == last->serial;
}

bool perf_switches_read(const struct perf_switches *switches, struct perf_switch *last,
			struct snapshot *snapshot)
{
	uint64_t head = __atomic_load_n(&switches->page.data_head, __ATOMIC_ACQUIRE);
	struct ring_cursor cursor = { (const unsigned char *)switches + page_size(), page_size(), head };
	struct perf_event_header header;

	perf_ring_take(&cursor, &header, sizeof(header));
	if (header.type != PERF_RECORD_SWITCH || !(header.misc & PERF_RECORD_MISC_SWITCH_OUT))
		return false;
	*last = (struct perf_switch){ head, header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT };
	perf_ring_take(&cursor, &header, sizeof(header));
	if (header.type == PERF_RECORD_SAMPLE) {
		last->time_ns = (int64_t)perf_ring_take_word(&cursor);
		last->has_registers = perf_ring_take_registers(&cursor, snapshot);
	}
	return true;
}
