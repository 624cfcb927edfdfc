/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/syscall_rules.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/glob.h"
#include "base/macros.h"
#include "process/guard.h"
#include "process/memory.h"
#include "process/proc.h"

static const struct syscall_traits *traits_of(const struct syscall *call)
{
	static const struct syscall_traits none;

	return call->abi ? call->traits : &none;
}

bool syscall_restarts_invisibly(const struct syscall *call)
{
	return traits_of(call)->flags & SYSCALL_RESUMES;
}

bool syscall_restart_can_fail(const struct syscall *call)
{
	return traits_of(call)->flags & SYSCALL_RETRY_SHOWS;
}

bool syscall_ends_late(const struct syscall *call)
{
	int arg = traits_of(call)->timeout_arg;

	return arg && call->args[arg];
}

bool syscall_fails_on_any_signal(const struct syscall *call)
{
	const struct syscall_traits *traits = traits_of(call);
	bool waits = (traits->flags & SYSCALL_ONLY_WAITS) || traits->object == SYSCALL_ON_SEMAPHORE ||
		     traits->transfer == TRANSFER_RING_EVENTS ||
		     traits->transfer == TRANSFER_RECEIVE; /* if the socket has a timeout */

	return waits && (traits->flags & (SYSCALL_RETRYABLE | SYSCALL_RESUMES)) == SYSCALL_RETRYABLE;
}

bool syscall_only_waits(const struct syscall *call)
{
	return traits_of(call)->flags & SYSCALL_ONLY_WAITS;
}

/* Reads words of the system call's ABI, widened to 64 bits.  Those that cannot be read are 0. */
static void read_words(pid_t tid, const struct syscall *call, uint64_t address, uint64_t *words, size_t count)
{
	size_t size = call->abi->word_size;

	memset(words, 0, count * sizeof(*words));
	memory_read(tid, address, words, count * size);
	for (size_t i = count; size < sizeof(*words) && i-- > 0;) {
		uint32_t narrow;

		memcpy(&narrow, (const char *)words + i * size, size);
		words[i] = narrow;
	}
}

static uint64_t vector_size(pid_t tid, const struct syscall *call, uint64_t vector, uint64_t count)
{
	uint64_t words[2 * IOV_MAX], size = 0;

	count = MIN(count, IOV_MAX);
	read_words(tid, call, vector, words, 2 * count);
	for (size_t i = 0; i < count; i++)
		size += words[2 * i + 1];
	return size;
}

static uint64_t wanted_size(pid_t tid, const struct syscall *call, const struct syscall_traits *traits)
{
	uint64_t header[4];

	if (traits->buffer == BUFFER_FLAT)
		return call->args[2];
	if (traits->buffer == BUFFER_IOVEC)
		return vector_size(tid, call, call->args[1], call->args[2]);
	read_words(tid, call, call->args[1], header, COUNT_OF(header));
	return vector_size(tid, call, header[2], header[3]);
}

static uint64_t message_flags(const struct syscall *call, const struct syscall_traits *traits)
{
	return traits->flags_arg ? call->args[traits->flags_arg] : 0;
}

/* Whether the descriptor's link in /proc matches one of the globs. */
static bool descriptor_matches(pid_t tid, uint64_t fd, const char *const *globs)
{
	char name[32], link[32];

	snprintf(name, sizeof(name), "fd/%u", (unsigned)fd);
	return proc_read_link(tid, 0, name, link, sizeof(link)) && glob_any(globs, link);
}

/* Whether reads can be repeated, as of /dev/zero.  Checks the name first: stat hangs on a dead mount. */
static bool is_endless_device(pid_t tid, uint64_t fd)
{
	static const char *const devices[] = { "/dev/*", NULL };
	enum { MEMORY_MAJOR = 1, ZERO_MINOR = 5, FULL_MINOR = 7, RANDOM_MINOR = 8, URANDOM_MINOR = 9 };
	struct stat file;
	char path[64];

	if (!descriptor_matches(tid, fd, devices))
		return false;
	snprintf(path, sizeof(path), "/proc/%d/fd/%u", tid, (unsigned)fd);
	guard_enter(tid);
	bool found = stat(path, &file) == 0;
	guard_leave();
	if (!found || !S_ISCHR(file.st_mode) || major(file.st_rdev) != MEMORY_MAJOR)
		return false;

	unsigned device = minor(file.st_rdev);

	return device == ZERO_MINOR || device == FULL_MINOR || device == RANDOM_MINOR ||
	       device == URANDOM_MINOR;
}

/* Whether the system call returns only when it has transferred everything, or when a signal comes. */
static bool transfers_all(pid_t tid, const struct syscall *call, const struct syscall_traits *traits)
{
	uint64_t flags = message_flags(call, traits);
	char name[32], text[128];

	if ((flags & (MSG_DONTWAIT | MSG_WAITFORONE)) ||
	    (traits->transfer == TRANSFER_RECEIVE && !(flags & MSG_WAITALL)))
		return false;
	snprintf(name, sizeof(name), "fdinfo/%u", (unsigned)call->args[0]);
	proc_read(tid, 0, name, text, sizeof(text));

	const char *field = strstr(text, "flags:");

	return field && !(strtoul(field + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

static bool waits_for_ring(const struct syscall *call)
{
	return (call->args[3] & IORING_ENTER_GETEVENTS) && (uint32_t)call->args[2] > 0;
}

static void restart_whole(struct syscall_verdict *verdict, enum syscall_watch watch)
{
	verdict->restart = RESTART_ALWAYS;
	verdict->watch = watch;
}

static void judge_transfer(pid_t tid, const struct syscall *call, const struct syscall_traits *traits,
			   uint64_t done, struct syscall_verdict *verdict)
{
	enum { DEVICE_BLOCK = 64 }; /* /dev/zero and its like notice a signal only between blocks */

	switch (traits->transfer) {
	case TRANSFER_NONE:
		break;
	case TRANSFER_READ:
		if (done % DEVICE_BLOCK == 0 && done < wanted_size(tid, call, traits) &&
		    is_endless_device(tid, call->args[0]))
			restart_whole(verdict, WATCH_READ_COUNT);
		break;
	case TRANSFER_RANDOM:
		verdict->buffer_end = call->args[0] + call->args[1];
		if (done < call->args[1])
			restart_whole(verdict, WATCH_BUFFER_END);
		break;
	case TRANSFER_WRITE:
	case TRANSFER_RECEIVE:
	case TRANSFER_MESSAGES:
		verdict->cut_short =
			done < wanted_size(tid, call, traits) && transfers_all(tid, call, traits);
		break;
	case TRANSFER_COPY: /* a signal ends a copy at a page boundary, where a file seldom ends */
		verdict->unsafe_to_interrupt = call->args[traits->size_arg] > PIPE_BUF;
		verdict->cut_short = done < call->args[traits->size_arg] && done % PIPE_BUF == 0 &&
				     transfers_all(tid, call, traits);
		break;
	case TRANSFER_AIO_EVENTS:
		verdict->cut_short = done < call->args[1];
		break;
	case TRANSFER_RING_EVENTS: /* the result is the number submitted, even if the wait was cut short */
		verdict->cut_short = waits_for_ring(call);
		break;
	}
}

struct syscall_verdict syscall_judge(pid_t tid, const struct syscall *made, int64_t result)
{
	struct syscall call = *made;

	syscall_unwrap(&call, tid, memory_read);

	const struct syscall_traits *traits = traits_of(&call);
	struct syscall_verdict verdict = { 0 };
	bool interrupted = result == -EINTR || result == -ERESTARTSYS || result == -ERESTARTNOHAND ||
			   result == -ERESTART_RESTARTBLOCK;

	if (result > 0)
		judge_transfer(tid, &call, traits, (uint64_t)result, &verdict);
	if (result == -EINTR) {
		verdict.restart = traits->flags & SYSCALL_RETRYABLE ? RESTART_OR_FAIL : RESTART_NONE;
		verdict.cut_short =
			!(traits->flags & SYSCALL_RETRYABLE) || (traits->flags & SYSCALL_RETRY_SHOWS);
	}
	if (interrupted && (traits->flags & SYSCALL_REDOES_WORK))
		verdict.watch = WATCH_IMPOSSIBLE;
	verdict.unsafe_to_interrupt |= verdict.cut_short || verdict.watch != WATCH_NOTHING;
	verdict.sleeping = interrupted && !(traits->flags & SYSCALL_REDOES_WORK);
	return verdict;
}

bool syscall_unsafe_to_interrupt(pid_t tid, const struct syscall *made)
{
	static const char *const streams[] = { "pipe:*", "socket:*", NULL };
	struct syscall call = *made;

	syscall_unwrap(&call, tid, memory_read);

	const struct syscall_traits *traits = traits_of(&call);

	switch (traits->transfer) {
	case TRANSFER_WRITE: /* up to PIPE_BUF, a write is all or nothing */
		return wanted_size(tid, &call, traits) > PIPE_BUF &&
		       descriptor_matches(tid, call.args[0], streams) && transfers_all(tid, &call, traits);
	case TRANSFER_RECEIVE:
		return message_flags(&call, traits) & MSG_WAITALL;
	case TRANSFER_COPY:
		return call.args[traits->size_arg] > PIPE_BUF;
	case TRANSFER_MESSAGES:
		return call.args[2] > 1 && !(message_flags(&call, traits) & MSG_WAITFORONE);
	case TRANSFER_AIO_EVENTS:
		return call.args[1] > 1;
	case TRANSFER_RING_EVENTS:
		return (uint32_t)call.args[1] > 0 && waits_for_ring(&call);
	default:
		return false;
	}
}
