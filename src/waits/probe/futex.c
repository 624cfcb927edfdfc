/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/probe/futex.h"

#include <linux/futex.h>
#include <string.h>

#include "base/macros.h"
#include "process/memory.h"

enum {
	WINDOW_WORDS = 12, /* no layout reaches further from its futex */
	PAGE_BYTES = 4096,
	MAX_TID = 1 << 22,
	MAX_CONDVAR_QUEUE = 1 << 30,
	OP_LOCK_PI2 = 13, /* older headers lack it */
};

/* glibc's bits in a mutex's kind, and in a read-write lock's words. */
enum { MUTEX_TYPE = 3, MUTEX_RECURSIVE = 1, MUTEX_ROBUST = 16, MUTEX_CEILING = 64, MUTEX_SHARED = 128 };
enum { MUTEX_KNOWN_BITS = 0x3f3, MUTEX_CONTENDED = 2, MUTEX_BELOW_CEILING = (1 << 19) - 1 };
enum { RWLOCK_WRITE_PHASE = 1, RWLOCK_WRITE_LOCKED = 2, RWLOCK_FUTEX_USED = 2 };

/* A thread's state in glibc's descriptor: two of its values, and how far it is from the thread's id. */
enum { JOIN_STATE_EXITING = 1, JOIN_STATE_JOINABLE = 2 };
enum { JOIN_STATE_DISTANCE_64 = 0x358, JOIN_STATE_DISTANCE_32 = 0x1b8 };

enum { DESCRIPTOR_ALIGNMENT = 16, MAX_STDIO_DEPTH = 0xffff, MUSL_MAX_TYPE = 0xff, MUSL_OWNED_TYPES = 0xf };

/* A futex wait's arguments, and the 32-bit words on both sides of the futex.  Unreadable words are 0. */
struct futex_window {
	pid_t tid;
	uint64_t address;
	uint32_t operation, expected;
	bool lp64; /* the program has 64-bit pointers */
	bool shared, timed, real_time;
	uint32_t words[2 * WINDOW_WORDS];
};

static const uint32_t *words_from(const struct futex_window *window, int before)
{
	return window->words + WINDOW_WORDS - before;
}

static uint64_t pair(const uint32_t *words)
{
	return words[0] | (uint64_t)words[1] << 32;
}

static bool read_window(struct futex_window *window)
{
	size_t reach = sizeof(window->words) / 2, in_page = window->address % PAGE_BYTES;
	char *bytes = (char *)window->words;

	if (memory_read(window->tid, window->address - reach, bytes, 2 * reach))
		return true;
	return in_page < reach &&
	       memory_read(window->tid, window->address - in_page, bytes + reach - in_page, reach + in_page);
}

static bool set_kind(struct futex *futex, enum resource_kind kind, int words_before)
{
	futex->kind = kind;
	futex->object = futex->word - sizeof(uint32_t) * (unsigned)words_before;
	return true;
}

static pid_t plausible_tid(uint32_t word)
{
	return (word & FUTEX_TID_MASK) < MAX_TID ? (pid_t)(word & FUTEX_TID_MASK) : 0;
}

static void set_owner(struct futex *futex, const uint32_t *object, unsigned index)
{
	futex->owner_address = futex->object + sizeof(*object) * index;
	futex->owner = plausible_tid(object[index]);
}

/* Whether a pthread_t points here: glibc's descriptor holds a pointer into itself. */
static bool is_thread_descriptor(pid_t tid, uint64_t address, const struct arch *arch)
{
	uint64_t self = 0;

	return address && address % DESCRIPTOR_ALIGNMENT == 0 &&
	       memory_read(tid, address + arch->glibc_self_offset, &self, arch->word_size) &&
	       self == address + arch->glibc_self_target;
}

static pid_t tid_of_descriptor(pid_t tid, uint64_t address, const struct arch *arch)
{
	uint32_t id = 0;

	if (is_thread_descriptor(tid, address, arch))
		memory_read(tid, address + arch->glibc_tid_offset, &id, sizeof(id));
	return plausible_tid(id);
}

/* glibc's mutex is: lock, count, owner, users, kind.  The last two change places on i386. */
static bool match_mutex(struct futex *futex, const struct futex_window *window)
{
	const uint32_t *mutex = words_from(window, 0);
	uint32_t users = mutex[window->lp64 ? 3 : 4], kind = mutex[window->lp64 ? 4 : 3];
	uint32_t state = kind & MUTEX_CEILING ? window->expected & MUTEX_BELOW_CEILING : window->expected;
	bool robust = kind & MUTEX_ROBUST;
	bool counts = (kind & MUTEX_TYPE) == MUTEX_RECURSIVE || kind & MUTEX_CEILING;

	if (kind & ~(uint32_t)MUTEX_KNOWN_BITS || users >= MAX_TID)
		return false;
	if (robust ? !(state & FUTEX_WAITERS) : state != MUTEX_CONTENDED)
		return false;
	if (!robust && (mutex[2] >= MAX_TID || (mutex[2] && !users) || (mutex[1] && !counts)))
		return false;
	if (window->shared != (robust || kind & MUTEX_SHARED))
		return false;
	set_kind(futex, RESOURCE_MUTEX, 0);
	set_owner(futex, mutex, robust ? 0 : 2);
	if (!robust && !futex->owner)
		futex->proof = FUTEX_PROOF_UNOWNED;
	return true;
}

static bool match_held_mutex(struct futex *futex, const struct futex_window *window)
{
	return match_mutex(futex, window) && futex->proof == FUTEX_PROOF_LAYOUT;
}

/* musl's mutex is: type, lock.  Only types other than the default keep their owner in the lock. */
static bool match_musl_mutex(struct futex *futex, const struct futex_window *window)
{
	const uint32_t *mutex = words_from(window, 1);

	if (!(window->expected & FUTEX_WAITERS) || mutex[0] > MUSL_MAX_TYPE)
		return false;
	set_kind(futex, RESOURCE_MUTEX, 1);
	futex->proof = FUTEX_PROOF_CALLER;
	if (mutex[0] & MUSL_OWNED_TYPES)
		set_owner(futex, mutex, 1);
	return true;
}

/* glibc's stdio lock is: lock, count, the address of the owner's thread descriptor. */
static bool match_stdio(struct futex *futex, const struct futex_window *window)
{
	const uint32_t *lock = words_from(window, 0);

	if (window->expected != MUTEX_CONTENDED || window->shared || window->timed ||
	    lock[1] > MAX_STDIO_DEPTH)
		return false;
	futex->owner = tid_of_descriptor(window->tid, window->lp64 ? pair(lock + 2) : lock[2], futex->arch);
	futex->owner_address = window->address + 2 * sizeof(*lock);
	return futex->owner && set_kind(futex, RESOURCE_STDIO_LOCK, 0);
}

/* pthread_join waits on the id in the thread's descriptor, which the kernel clears when it exits. */
static bool match_join(struct futex *futex, const struct futex_window *window)
{
	if (!window->shared || !window->expected || window->expected >= MAX_TID ||
	    !is_thread_descriptor(window->tid, window->address - futex->arch->glibc_tid_offset, futex->arch))
		return false;
	set_kind(futex, RESOURCE_JOIN, 0);
	set_owner(futex, words_from(window, 0), 0);
	futex->shared = false;
	return true;
}

/* Since glibc 2.43 it waits on the thread's state instead, which lies further on in the descriptor. */
static bool match_join_by_state(struct futex *futex, const struct futex_window *window)
{
	uint64_t id_address =
		window->address - (window->lp64 ? JOIN_STATE_DISTANCE_64 : JOIN_STATE_DISTANCE_32);

	if (!window->shared ||
	    (window->expected != JOIN_STATE_JOINABLE && window->expected != JOIN_STATE_EXITING))
		return false;
	futex->owner =
		tid_of_descriptor(window->tid, id_address - futex->arch->glibc_tid_offset, futex->arch);
	futex->owner_address = id_address;
	futex->shared = false;
	return futex->owner && set_kind(futex, RESOURCE_JOIN, 0);
}

/* An rwlock since glibc 2.25: readers, writers, phase futex, writers' futex, 2 of padding, writer's id. */
static bool match_rwlock(struct futex *futex, const struct futex_window *window)
{
	static const int futexes[] = { 2, 3, 0 };

	for (size_t i = 0; i < COUNT_OF(futexes); i++) {
		const uint32_t *lock = words_from(window, futexes[i]);
		unsigned writer = window->lp64 ? 6 : 7;

		if (!(window->expected & RWLOCK_FUTEX_USED) || (futexes[i] && window->expected > 3))
			continue;
		if (!(lock[0] & RWLOCK_WRITE_LOCKED) || lock[2] > 3 || (lock[3] | RWLOCK_FUTEX_USED) != 3 ||
		    (lock[0] ^ lock[2]) & RWLOCK_WRITE_PHASE || lock[4] || lock[5] || lock[writer] >= MAX_TID)
			continue;
		set_kind(futex, RESOURCE_RWLOCK, futexes[i]);
		set_owner(futex, lock, writer);
		return true;
	}
	return false;
}

/* The older group counts its waiters.  The newer one counts down from 0, for each that has timed out. */
static bool is_group_size(uint32_t size, uint32_t waiters)
{
	return size <= waiters || -size < MAX_CONDVAR_QUEUE;
}

/*
 * A condvar is: the newest and oldest positions in its queue; until glibc 2.41, twice the number of
 * sleepers in each of its two groups; the groups' sizes; one more size; a waiter count; two futexes.
 */
static bool is_condvar(const struct futex_window *window, int first_futex, int group)
{
	const uint32_t *condvar = words_from(window, first_futex + group);
	uint32_t flags = condvar[first_futex - 1], waiters = flags >> 3;
	uint64_t newest = pair(condvar) >> 1, oldest = pair(condvar + 2);

	if (window->lp64 && (window->address / sizeof(uint32_t) - (unsigned)group) % 2)
		return false;
	if (!waiters || waiters >= MAX_TID || waiters > newest || (flags & 1) != window->shared)
		return false;
	if (first_futex == 10 && condvar[4] / 2 + condvar[5] / 2 > waiters)
		return false;
	if (!is_group_size(condvar[first_futex - 4], waiters) ||
	    !is_group_size(condvar[first_futex - 3], waiters) ||
	    condvar[first_futex - 2] >= MAX_CONDVAR_QUEUE)
		return false;
	/*
	 * Until glibc 2.41 the oldest position was doubled too.  Some builds have the algorithm of 2.41 in
	 * the older layout (tests/unit/futex.c, layouts_of_every_age_are_told_apart).
	 */
	return newest - oldest - 1 < MAX_CONDVAR_QUEUE ||
	       (first_futex == 10 && newest - oldest / 2 - 1 < MAX_CONDVAR_QUEUE);
}

/* A condvar's two futexes start at word 10 since glibc 2.25, and at word 8 since 2.41. */
static bool match_condvar(struct futex *futex, const struct futex_window *window)
{
	for (int first_futex = 10; first_futex >= 8; first_futex -= 2)
		for (int group = 0; group < 2; group++)
			if (is_condvar(window, first_futex, group))
				return set_kind(futex, RESOURCE_CONDVAR, first_futex + group);
	return false;
}

/* A condvar before glibc 2.25: lock, futex, 64-bit counts of waits and wake-ups whose sum is the futex. */
static bool match_old_condvar(struct futex *futex, const struct futex_window *window)
{
	const uint32_t *condvar = words_from(window, 1);

	return condvar[0] <= 2 && pair(condvar + 2) > pair(condvar + 4) &&
	       pair(condvar + 4) >= pair(condvar + 6) && condvar[1] == condvar[2] + condvar[4] &&
	       condvar[window->lp64 ? 10 : 9] >= 2 && set_kind(futex, RESOURCE_CONDVAR, 1);
}

/* An rwlock before glibc 2.25: lock, readers, readers' and writers' futexes, their queue lengths, writer. */
static bool match_old_rwlock(struct futex *futex, const struct futex_window *window)
{
	/* Only the rwlock's 8-byte alignment tells its two futexes apart, and on i386 it has none. */
	int index = window->address % 8 ? 3 : 2;
	const uint32_t *lock = words_from(window, index);

	if (!window->lp64 || lock[0] > 2 || !lock[index + 2] || !lock[1] == !lock[6] ||
	    (lock[1] | lock[4] | lock[5] | lock[6]) >= MAX_TID)
		return false;
	set_kind(futex, RESOURCE_RWLOCK, index);
	set_owner(futex, lock, 6);
	futex->proof = FUTEX_PROOF_CALLER;
	return true;
}

/* A semaphore is: value, waiters, sharing.  On i386 it is: value, sharing, padding, waiters. */
static bool match_semaphore(struct futex *futex, const struct futex_window *window)
{
	const uint32_t *semaphore = words_from(window, 0);
	uint32_t waiters = semaphore[window->lp64 ? 1 : 3], sharing = semaphore[window->lp64 ? 2 : 1];

	return window->operation == FUTEX_WAIT_BITSET && (window->real_time || window->timed) &&
	       window->expected == !window->lp64 && waiters && waiters < MAX_TID &&
	       sharing == (window->shared ? FUTEX_PRIVATE_FLAG : 0) && set_kind(futex, RESOURCE_SEMAPHORE, 0);
}

/* A barrier is: arrivals, the arrivals before this round, the size of a round, sharing, departures. */
static bool match_barrier(struct futex *futex, const struct futex_window *window)
{
	const uint32_t *barrier = words_from(window, 1);

	return !window->timed && barrier[2] > 1 && barrier[2] < MAX_TID && barrier[1] % barrier[2] == 0 &&
	       barrier[0] > barrier[1] && barrier[0] - barrier[1] < barrier[2] && barrier[4] <= barrier[1] &&
	       barrier[3] == (window->shared ? FUTEX_PRIVATE_FLAG : 0) &&
	       set_kind(futex, RESOURCE_BARRIER, 1);
}

/* The layouts that are hardest to fit by chance come first. */
static void match_layouts(struct futex *futex, const struct futex_window *window)
{
	static bool (*const matchers[])(struct futex *, const struct futex_window *) = {
		match_held_mutex, match_join,	 match_join_by_state, match_stdio,
		match_rwlock,	  match_condvar, match_old_condvar,   match_semaphore,
		match_barrier,	  match_mutex,	 match_musl_mutex,    match_old_rwlock,
	};

	for (size_t i = 0; i < COUNT_OF(matchers); i++) {
		struct futex attempt = *futex;

		if (matchers[i](&attempt, window)) {
			*futex = attempt;
			return;
		}
	}
}

bool futex_inspect(struct futex *futex, pid_t tid, const struct syscall *call, const struct arch *arch)
{
	struct futex_window window = {
		.tid = tid,
		.address = call->args[0],
		.operation = (uint32_t)call->args[1] & (uint32_t)FUTEX_CMD_MASK,
		.expected = (uint32_t)call->args[2],
		.lp64 = arch->word_size == 8,
		.shared = !(call->args[1] & FUTEX_PRIVATE_FLAG),
		.real_time = call->args[1] & FUTEX_CLOCK_REALTIME,
		.timed = syscall_futex_is_timed(call),
	};
	bool inherits = window.operation == FUTEX_LOCK_PI || window.operation == OP_LOCK_PI2;

	if (!inherits && window.operation != FUTEX_WAIT && window.operation != FUTEX_WAIT_BITSET &&
	    window.operation != FUTEX_WAIT_REQUEUE_PI)
		return false;
	*futex = (struct futex){ .kind = RESOURCE_FUTEX,
				 .word = window.address,
				 .object = window.address,
				 .arch = arch,
				 .shared = window.shared,
				 .timed = window.timed };
	read_window(&window);
	if (inherits) {
		futex->kind = RESOURCE_MUTEX;
		futex->proof = FUTEX_PROOF_KERNEL;
		set_owner(futex, words_from(&window, 0), 0);
	} else {
		match_layouts(futex, &window);
	}
	return true;
}

void futex_adopt(struct futex *futex, const struct runtime_wait *wait)
{
	*futex = (struct futex){ .kind = wait->kind,
				 .proof = FUTEX_PROOF_RUNTIME,
				 .word = futex->word,
				 .object = wait->object,
				 .owner_address = wait->read_owner ? wait->object : 0,
				 .owner = wait->owner,
				 .arch = futex->arch,
				 .timed = wait->timed,
				 .runtime = *wait };
}

/* For a futex that may be an unowned mutex: gives an owner only if it now fits a held mutex in full. */
static bool read_new_owner(const struct futex *futex, pid_t tid, pid_t *owner)
{
	struct futex_window window = { .tid = tid,
				       .address = futex->word,
				       .expected = MUTEX_CONTENDED,
				       .lp64 = futex->arch->word_size == 8,
				       .shared = futex->shared };
	struct futex again = { .word = futex->word };
	bool readable = read_window(&window);

	*owner = match_held_mutex(&again, &window) ? again.owner : 0;
	return readable;
}

bool futex_read_owner(struct futex *futex, pid_t tid, pid_t *owner)
{
	if (futex->proof == FUTEX_PROOF_RUNTIME)
		return futex->runtime.read_owner(&futex->runtime, tid, owner);
	if (futex->proof == FUTEX_PROOF_UNOWNED)
		return read_new_owner(futex, tid, owner);

	bool descriptor = futex->kind == RESOURCE_STDIO_LOCK;
	size_t size = descriptor ? futex->arch->word_size : sizeof(uint32_t);
	uint64_t value = 0;

	if (memory_read(tid, futex->owner_address, &value, size) != size)
		return false;
	*owner = descriptor ? tid_of_descriptor(tid, value, futex->arch) : plausible_tid((uint32_t)value);
	return true;
}
