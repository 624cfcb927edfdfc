/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "sampler/syscall_rules.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <linux/net.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/macros.h"
#include "process/guard.h"
#include "process/memory.h"
#include "process/proc.h"

enum trait {
	WAITS = 1 << 0,
	INVISIBLE = 1 << 1, /* the kernel restarts it, with the time that is left */
	RETRY = 1 << 2,	    /* EINTR means that nothing was done */
	REDOES = 1 << 3,    /* a restart may start long work afresh */
	SPOILED = 1 << 4,   /* a restart is better than EINTR, but can end in another error */
};

enum transfer { NO_TRANSFER, READS, RANDOM, WRITES, RECEIVES, COPIES, MESSAGES, AIO_EVENTS, RING_EVENTS };
enum shape { FLAT, VECTOR, MESSAGE }; /* of the buffer: (buffer, size), (iovec, count), or (msghdr) */

struct rule {
	const char *name;
	unsigned traits;
	enum transfer transfer;
	enum shape shape;
	int flags_arg;	 /* which argument holds MSG_ flags, or 0 */
	int size_arg;	 /* of COPIES */
	int timeout_arg; /* which holds a timeout that restarts with what is left of it, or 0 */
};

#define RULE(call, ...) \
	{ \
		.name = #call, .traits = __VA_ARGS__ \
	}

/* Sorted by name.  `close` must never be here: its descriptor is gone even after EINTR. */
static const struct rule rules[] = {
	RULE(_newselect, WAITS | INVISIBLE | RETRY, .timeout_arg = 4),
	RULE(accept, RETRY),
	RULE(accept4, RETRY),
	RULE(access, RETRY),
	RULE(clock_nanosleep, WAITS | INVISIBLE),
	RULE(clock_nanosleep_time64, WAITS | INVISIBLE),
	RULE(connect, RETRY | SPOILED), /* if it then times out, with EALREADY */
	RULE(copy_file_range, RETRY, COPIES, .size_arg = 4),
	RULE(epoll_pwait, WAITS | RETRY),
	RULE(epoll_pwait2, WAITS | RETRY),
	RULE(epoll_wait, WAITS | RETRY),
	RULE(faccessat, RETRY),
	RULE(faccessat2, RETRY),
	RULE(fallocate, RETRY | REDOES),
	RULE(fcntl, RETRY),
	RULE(fcntl64, RETRY),
	RULE(fdatasync, RETRY),
	RULE(flock, RETRY | INVISIBLE),
	RULE(fstat, RETRY),
	RULE(fsync, RETRY),
	RULE(futex, INVISIBLE),
	RULE(futex_time64, INVISIBLE),
	RULE(futex_wait, WAITS | INVISIBLE),
	RULE(futex_waitv, WAITS | INVISIBLE),
	RULE(getdents64, RETRY),
	RULE(getrandom, RETRY, RANDOM),
	RULE(io_getevents, WAITS | RETRY, AIO_EVENTS),
	RULE(io_pgetevents, WAITS | RETRY, AIO_EVENTS),
	RULE(io_uring_enter, RETRY, RING_EVENTS),
	RULE(ioctl, RETRY | REDOES),
	RULE(ipc, RETRY),
	RULE(lstat, RETRY),
	RULE(nanosleep, WAITS | INVISIBLE),
	RULE(newfstatat, RETRY),
	RULE(open, RETRY),
	RULE(openat, RETRY),
	RULE(openat2, RETRY),
	RULE(pause, WAITS | INVISIBLE),
	RULE(poll, WAITS | INVISIBLE),
	RULE(ppoll, WAITS | INVISIBLE | RETRY, .timeout_arg = 2),
	RULE(ppoll_time64, WAITS | INVISIBLE | RETRY, .timeout_arg = 2),
	RULE(pread64, RETRY, READS),
	RULE(preadv, RETRY, READS, VECTOR),
	RULE(preadv2, RETRY, READS, VECTOR),
	RULE(pselect6, WAITS | INVISIBLE | RETRY, .timeout_arg = 4),
	RULE(pselect6_time64, WAITS | INVISIBLE | RETRY, .timeout_arg = 4),
	RULE(pwrite64, RETRY),
	RULE(pwritev, RETRY),
	RULE(pwritev2, RETRY, WRITES, VECTOR),
	RULE(read, RETRY, READS),
	RULE(readlink, RETRY),
	RULE(readlinkat, RETRY),
	RULE(readv, RETRY, READS, VECTOR),
	RULE(recvfrom, RETRY, RECEIVES, FLAT, 3),
	RULE(recvmmsg, RETRY, MESSAGES, FLAT, 3),
	RULE(recvmmsg_time64, RETRY, MESSAGES, FLAT, 3),
	RULE(recvmsg, RETRY, RECEIVES, MESSAGE, 2),
	RULE(restart_syscall, WAITS | INVISIBLE),
	RULE(rt_sigsuspend, WAITS | INVISIBLE),
	RULE(rt_sigtimedwait, WAITS | RETRY),
	RULE(rt_sigtimedwait_time64, WAITS | RETRY),
	RULE(select, WAITS | INVISIBLE | RETRY, .timeout_arg = 4),
	RULE(semop, RETRY),
	RULE(semtimedop, RETRY),
	RULE(semtimedop_time64, RETRY),
	RULE(sendfile, RETRY, COPIES, .size_arg = 3),
	RULE(sendfile64, RETRY, COPIES, .size_arg = 3),
	RULE(sendmmsg, RETRY, MESSAGES, FLAT, 3),
	RULE(sendmsg, RETRY, WRITES, MESSAGE, 2),
	RULE(sendto, RETRY, WRITES, FLAT, 3),
	RULE(splice, RETRY, COPIES, .size_arg = 4),
	RULE(stat, RETRY),
	RULE(statx, RETRY),
	RULE(tee, RETRY),
	RULE(vmsplice, RETRY),
	RULE(wait4, WAITS | INVISIBLE),
	RULE(waitid, WAITS | INVISIBLE),
	RULE(waitpid, WAITS | INVISIBLE),
	RULE(write, RETRY, WRITES),
	RULE(writev, RETRY, WRITES, VECTOR),
};

static int compare_rule(const void *name, const void *rule)
{
	return strcmp(name, ((const struct rule *)rule)->name);
}

static const struct rule *rule_for(const struct syscall *call)
{
	static const struct rule none;
	const struct rule *rule =
		call->abi ? bsearch(call->name, rules, COUNT_OF(rules), sizeof(*rules), compare_rule) : NULL;

	return rule ? rule : &none;
}

bool syscall_is(const struct syscall *call, const char *name)
{
	return call->abi && strcmp(call->name, name) == 0;
}

bool syscall_restarts_invisibly(const struct syscall *call)
{
	return rule_for(call)->traits & INVISIBLE;
}

bool syscall_ends_late(const struct syscall *call)
{
	int arg = rule_for(call)->timeout_arg;

	return arg && call->args[arg];
}

bool syscall_fails_on_any_signal(const struct syscall *call)
{
	return (rule_for(call)->traits & (WAITS | RETRY | INVISIBLE)) == (WAITS | RETRY);
}

bool syscall_only_waits(const struct syscall *call)
{
	return rule_for(call)->traits & WAITS;
}

/* Reads words of the call's ABI.  Those that cannot be read are 0. */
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

/* i386's socketcall, as the call that it stands for. */
static struct syscall unwrap(pid_t tid, const struct syscall *call)
{
	static const char *const names[] = {
		[SYS_CONNECT] = "connect",   [SYS_ACCEPT] = "accept",	  [SYS_ACCEPT4] = "accept4",
		[SYS_SEND] = "sendto",	     [SYS_SENDTO] = "sendto",	  [SYS_SENDMSG] = "sendmsg",
		[SYS_SENDMMSG] = "sendmmsg", [SYS_RECV] = "recvfrom",	  [SYS_RECVFROM] = "recvfrom",
		[SYS_RECVMSG] = "recvmsg",   [SYS_RECVMMSG] = "recvmmsg",
	};
	struct syscall inner = *call;

	if (syscall_is(call, "socketcall") && call->args[0] < COUNT_OF(names) && names[call->args[0]]) {
		inner.name = names[call->args[0]];
		read_words(tid, call, call->args[1], inner.args, SYSCALL_ARGS);
	}
	return inner;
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

static uint64_t wanted_size(pid_t tid, const struct syscall *call, const struct rule *rule)
{
	uint64_t header[4];

	if (rule->shape == FLAT)
		return call->args[2];
	if (rule->shape == VECTOR)
		return vector_size(tid, call, call->args[1], call->args[2]);
	read_words(tid, call, call->args[1], header, COUNT_OF(header));
	return vector_size(tid, call, header[2], header[3]);
}

static uint64_t message_flags(const struct syscall *call, const struct rule *rule)
{
	return rule->flags_arg ? call->args[rule->flags_arg] : 0;
}

static bool descriptor_starts(pid_t tid, uint64_t fd, const char *const *prefixes)
{
	char name[32], link[32];

	snprintf(name, sizeof(name), "fd/%u", (unsigned)fd);
	if (!proc_read_link(tid, 0, name, link, sizeof(link)))
		return false;
	while (*prefixes && strncmp(link, *prefixes, strlen(*prefixes)) != 0)
		prefixes++;
	return *prefixes;
}

/* /dev/zero and its kin, whose reads can be repeated.  The name comes first: stat hangs on a dead mount. */
static bool is_endless_device(pid_t tid, uint64_t fd)
{
	static const char *const devices[] = { "/dev/", NULL };
	enum { MEMORY_MAJOR = 1, ZERO = 5, FULL = 7, RANDOM_MINOR = 8, URANDOM = 9 };
	struct stat file;
	char path[64];

	if (!descriptor_starts(tid, fd, devices))
		return false;
	snprintf(path, sizeof(path), "/proc/%d/fd/%u", tid, (unsigned)fd);
	guard_enter(tid);
	bool found = stat(path, &file) == 0;
	guard_leave();
	if (!found || !S_ISCHR(file.st_mode) || major(file.st_rdev) != MEMORY_MAJOR)
		return false;

	unsigned device = minor(file.st_rdev);

	return device == ZERO || device == FULL || device == RANDOM_MINOR || device == URANDOM;
}

/* Whether the call goes on until all of its size is through, unless a signal comes. */
static bool insists(pid_t tid, const struct syscall *call, const struct rule *rule)
{
	uint64_t flags = message_flags(call, rule);
	char name[32], text[128];

	if ((flags & (MSG_DONTWAIT | MSG_WAITFORONE)) ||
	    (rule->transfer == RECEIVES && !(flags & MSG_WAITALL)))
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
	verdict->result = -ERESTARTNOINTR;
	verdict->watch = watch;
}

static void judge_transfer(pid_t tid, const struct syscall *call, const struct rule *rule,
			   struct syscall_verdict *verdict)
{
	enum { DEVICE_BLOCK = 64 }; /* the endless devices give up only between blocks */
	uint64_t done = (uint64_t)verdict->result;

	switch (rule->transfer) {
	case NO_TRANSFER:
		break;
	case READS:
		if (done % DEVICE_BLOCK == 0 && done < wanted_size(tid, call, rule) &&
		    is_endless_device(tid, call->args[0]))
			restart_whole(verdict, WATCH_READ_COUNT);
		break;
	case RANDOM:
		verdict->buffer_end = call->args[0] + call->args[1];
		if (done < call->args[1])
			restart_whole(verdict, WATCH_BUFFER_END);
		break;
	case WRITES:
	case RECEIVES:
	case MESSAGES:
		verdict->cut_short = done < wanted_size(tid, call, rule) && insists(tid, call, rule);
		break;
	case COPIES: /* a signal ends it between pages; the end of a file is seldom there */
		verdict->unsafe_to_interrupt = call->args[rule->size_arg] > PIPE_BUF;
		verdict->cut_short =
			done < call->args[rule->size_arg] && done % PIPE_BUF == 0 && insists(tid, call, rule);
		break;
	case AIO_EVENTS:
		verdict->cut_short = done < call->args[1];
		break;
	case RING_EVENTS: /* it gives the number submitted, whether or not its wait was cut */
		verdict->cut_short = waits_for_ring(call);
		break;
	}
}

struct syscall_verdict syscall_judge(pid_t tid, const struct syscall *made, int64_t result)
{
	struct syscall call = unwrap(tid, made);
	const struct rule *rule = rule_for(&call);
	struct syscall_verdict verdict = { .result = result };
	bool gave_up = result == -EINTR || result == -ERESTARTSYS || result == -ERESTARTNOHAND ||
		       result == -ERESTART_RESTARTBLOCK;

	if (result > 0)
		judge_transfer(tid, &call, rule, &verdict);
	if (result == -EINTR) {
		verdict.result = rule->traits & RETRY ? -ERESTARTNOHAND : result;
		verdict.cut_short = !(rule->traits & RETRY) || (rule->traits & SPOILED);
	}
	if (gave_up && (rule->traits & REDOES))
		verdict.watch = WATCH_IMPOSSIBLE;
	verdict.unsafe_to_interrupt |= verdict.cut_short || verdict.watch != WATCH_NOTHING;
	verdict.sleeping = gave_up && !(rule->traits & REDOES);
	return verdict;
}

bool syscall_unsafe_to_interrupt(pid_t tid, const struct syscall *made)
{
	static const char *const streams[] = { "pipe:", "socket:", NULL };
	struct syscall call = unwrap(tid, made);
	const struct rule *rule = rule_for(&call);

	switch (rule->transfer) {
	case WRITES: /* up to PIPE_BUF, a write is all or nothing */
		return wanted_size(tid, &call, rule) > PIPE_BUF &&
		       descriptor_starts(tid, call.args[0], streams) && insists(tid, &call, rule);
	case RECEIVES:
		return message_flags(&call, rule) & MSG_WAITALL;
	case COPIES:
		return call.args[rule->size_arg] > PIPE_BUF;
	case MESSAGES:
		return call.args[2] > 1 && !(message_flags(&call, rule) & MSG_WAITFORONE);
	case AIO_EVENTS:
		return call.args[1] > 1;
	case RING_EVENTS:
		return (uint32_t)call.args[1] > 0 && waits_for_ring(&call);
	default:
		return false;
	}
}
