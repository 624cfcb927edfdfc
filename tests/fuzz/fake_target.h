/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A process whose memory is a harness's input, over and over from FAKE_BASE, so that most pointers lead
 * somewhere.  The functions here take the place of the C library's and of base/timeout.c at link time.  Time
 * passes only with reads, and no job times out, so an input runs alike however busy the machine is.
 */
#pragma once

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/macros.h"
#include "base/timeout.h"
#include "unwind/unwind.h"

/* The kernel gives no process so high an id. */
enum { FAKE_PID = 1 << 30, FAKE_BASE = 0x10000, FAKE_READ_NS = 1000 };

/* The process runs on: after each `period` reads, it flips these bits of the byte at this offset. */
struct fake_change {
	uint16_t offset;
	uint8_t period, bits;
};

static struct fake_target {
	unsigned char *bytes;
	size_t size;
	struct fake_change change;
	int64_t read_count;
	size_t reads_left, bytes_left; /* which keep a run short */
} fake;

static inline void fake_allow_reads(void)
{
	fake.reads_left = 2000;
	fake.bytes_left = 256 << 10;
}

/* `size` must not be 0. */
static inline void fake_begin(const uint8_t *data, size_t size, struct fake_change change)
{
	fake = (struct fake_target){ xmemdup(data, size), size, change };
	fake_allow_reads();
}

static inline void fake_end(void)
{
	free(fake.bytes);
}

/* All that it takes to unwind the process's one thread. */
struct fake_process {
	struct maps *maps;
	struct symbols *symbols;
	struct unwinder *unwinder;
	struct unwind_process *process;
	struct unwind_thread *thread;
};

static inline void fake_process_init(struct fake_process *target, const char *maps_text,
				     const struct runtime_ops *const *runtimes)
{
	target->maps = maps_parse(maps_text);
	target->symbols = symbols_create(&(struct symbols_options){ 0 });
	target->unwinder = unwinder_create(target->symbols, UNWIND_LIBDW, runtimes);
	target->process = unwind_process_create(target->unwinder, FAKE_PID);
	target->thread = unwind_thread_create(target->process);
}

static inline void fake_process_deinit(struct fake_process *target)
{
	unwind_thread_destroy(target->thread);
	unwind_process_destroy(target->process);
	unwinder_destroy(target->unwinder);
	symbols_destroy(target->symbols);
	maps_release(target->maps);
}

/* What holds for any stack, whatever the memory that it came from. */
static inline void fake_check_stack(struct unwinder *unwinder, struct unwind_result stack)
{
	struct source_frame source;

	assert(stack.count <= UNWIND_MAX_FRAMES);
	assert(!stack.complete || (stack.count && stack.frames[stack.count - 1].image));
	for (size_t i = 0; i < stack.count; i++) {
		assert(!i || stack.frames[i].image || stack.frames[i - 1].image);
		if (stack.frames[i].runtime)
			assert(unwind_describe(unwinder, &stack.frames[i], &source, 1) == 1 &&
			       source.function);
	}
}

static bool fake_read(uint64_t address, char *buffer, size_t size)
{
	if (++fake.read_count % (fake.change.period ?: INT64_MAX) == 0)
		fake.bytes[fake.change.offset % fake.size] ^= fake.change.bits;
	if (!fake.reads_left || size > fake.bytes_left || address < FAKE_BASE || address >> 48)
		return false;
	fake.reads_left--;
	fake.bytes_left -= size;
	for (size_t done = 0, part; done < size; done += part) {
		size_t offset = (address - FAKE_BASE + done) % fake.size;

		part = MIN(size - done, fake.size - offset);
		memcpy(buffer + done, fake.bytes + offset, part);
	}
	return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

ssize_t process_vm_readv(UNUSED pid_t pid, const struct iovec *local, unsigned long count,
			 const struct iovec *remote, UNUSED unsigned long remote_count,
			 UNUSED unsigned long flags)
{
	ssize_t total = 0;

	for (size_t i = 0;
	     i < count && fake_read((uintptr_t)remote[i].iov_base, local[i].iov_base, local[i].iov_len); i++)
		total += (ssize_t)local[i].iov_len;
	errno = EFAULT;
	return total ?: -1;
}

/* libFuzzer keeps its time limits by CLOCK_REALTIME. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	int64_t now_ns = NS_PER_S + fake.read_count * FAKE_READ_NS;

	if (clock == CLOCK_REALTIME)
		return (int)syscall(SYS_clock_gettime, clock, time);
	*time = (struct timespec){ now_ns / NS_PER_S, now_ns % NS_PER_S };
	return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

bool timeout_run_on(UNUSED struct timeout_thread **kept, void (*run)(void *job),
		    UNUSED void (*discard)(void *job), void *job, UNUSED int64_t timeout_ns)
{
	run(job);
	return true;
}

bool timeout_run(void (*run)(void *job), void (*discard)(void *job), void *job, int64_t timeout_ns)
{
	return timeout_run_on(NULL, run, discard, job, timeout_ns);
}

void timeout_thread_destroy(UNUSED struct timeout_thread *thread)
{
}
