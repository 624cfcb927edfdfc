/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/futex.h"

#include <linux/futex.h>
#include <string.h>

#include "base/macros.h"
#include "process/memory.h"

enum {
	REACH_WORDS = 12, /* no layout reaches further from its futex */
	PAGE_BYTES = 4096,
	MAX_TID = 1 << 22,
	MAX_QUEUE = 1 << 30,
	OP_LOCK_PI2 = 13, /* older headers lack it */
};

/* glibc's bits in a mutex's kind, and in a read-write lock's words. */
enum { MUTEX_TYPE = 3, MUTEX_RECURSIVE = 1, MUTEX_ROBUST = 16, MUTEX_CEILING = 64, MUTEX_SHARED = 128 };
enum { MUTEX_KNOWN_BITS = 0x3f3, MUTEX_CONTENDED = 2, MUTEX_BELOW_CEILING = (1 << 19) - 1 };
enum { RWLOCK_WRITE_PHASE = 1, RWLOCK_WRITE_LOCKED = 2, RWLOCK_FUTEX_USED = 2 };

/* A wait, and the 32-bit words on both sides of its futex.  Unreadable ones are 0. */
struct scene {
	pid_t tid;
	uint64_t address;
	uint32_t operation, expected;
	bool wide, shared, timed, real_time;
	uint32_t words[2 * REACH_WORDS];
};

static const uint32_t *words_from(const struct scene *scene, int before)
{
	return scene->words + REACH_WORDS - before;
}

static uint64_t pair(const uint32_t *words)
{
	return words[0] | (uint64_t)words[1] << 32;
}

static bool read_scene(struct scene *scene)
{
	size_t reach = sizeof(scene->words) / 2, in_page = scene->address % PAGE_BYTES;
	char *bytes = (char *)scene->words;

	if (memory_read(scene->tid, scene->address - reach, bytes, 2 * reach))
		return true;
	return in_page < reach &&
	       memory_read(scene->tid, scene->address - in_page, bytes + reach - in_page, reach + in_page);
}

static bool found(struct futex *futex, enum futex_kind kind, int words_before)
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

/* Where glibc's thread descriptor keeps the thread's id. */
static unsigned tid_offset(unsigned word_size)
{
	return word_size == 8 ? 0x2d0 : 0x68;
}

/* A thread's descriptor starts with its own address. */
static bool is_thread_descriptor(pid_t tid, uint64_t address, unsigned word_size)
{
	uint64_t first = 0;

	return address && address % 16 == 0 && memory_read(tid, address, &first, word_size) &&
	       first == address;
}

static pid_t tid_of_descriptor(pid_t tid, uint64_t address, unsigned word_size)
{
	uint32_t id = 0;

	if (is_thread_descriptor(tid, address, word_size))
		memory_read(tid, address + tid_offset(word_size), &id, sizeof(id));
	return plausible_tid(id);
}

/* lock, count, owner, then users and kind, which change places on i386. */
static bool match_mutex(struct futex *futex, const struct scene *scene)
{
	const uint32_t *mutex = words_from(scene, 0);
	uint32_t users = mutex[scene->wide ? 3 : 4], kind = mutex[scene->wide ? 4 : 3];
	uint32_t state = kind & MUTEX_CEILING ? scene->expected & MUTEX_BELOW_CEILING : scene->expected;
	bool robust = kind & MUTEX_ROBUST;
	bool counts = (kind & MUTEX_TYPE) == MUTEX_RECURSIVE || kind & MUTEX_CEILING;

	if (kind & ~(uint32_t)MUTEX_KNOWN_BITS || users >= MAX_TID)
		return false;
	if (robust ? !(state & FUTEX_WAITERS) : state != MUTEX_CONTENDED)
		return false;
	if (!robust && (mutex[2] >= MAX_TID || (mutex[2] && !users) || (mutex[1] && !counts)))
		return false;
	if (scene->shared != (robust || kind & MUTEX_SHARED))
		return false;
	found(futex, FUTEX_KIND_MUTEX, 0);
	set_owner(futex, mutex, robust ? 0 : 2);
	if (!robust && !futex->owner)
		futex->proof = FUTEX_PROOF_VACANT;
	return true;
}

static bool match_held_mutex(struct futex *futex, const struct scene *scene)
{
	return match_mutex(futex, scene) && futex->proof == FUTEX_PROOF_LAYOUT;
}

/* musl: type, lock.  Only the types other than the default keep their owner. */
static bool match_musl_mutex(struct futex *futex, const struct scene *scene)
{
	const uint32_t *mutex = words_from(scene, 1);

	if (!(scene->expected & FUTEX_WAITERS) || mutex[0] > 0xff)
		return false;
	found(futex, FUTEX_KIND_MUTEX, 1);
	futex->proof = FUTEX_PROOF_CALLER;
	if (mutex[0] & 0xf)
		set_owner(futex, mutex, 1);
	return true;
}

/* lock, count, the owner's descriptor. */
static bool match_stdio(struct futex *futex, const struct scene *scene)
{
	const uint32_t *lock = words_from(scene, 0);

	if (scene->expected != MUTEX_CONTENDED || scene->shared || scene->timed || lock[1] > 0xffff)
		return false;
	futex->owner =
		tid_of_descriptor(scene->tid, scene->wide ? pair(lock + 2) : lock[2], futex->word_size);
	futex->owner_address = scene->address + 2 * sizeof(*lock);
	return futex->owner && found(futex, FUTEX_KIND_STDIO, 0);
}

/* The kernel clears the id in a thread's descriptor when the thread ends. */
static bool match_join(struct futex *futex, const struct scene *scene)
{
	if (!scene->shared || !scene->expected || scene->expected >= MAX_TID ||
	    !is_thread_descriptor(scene->tid, scene->address - tid_offset(futex->word_size),
				  futex->word_size))
		return false;
	found(futex, FUTEX_KIND_JOIN, 0);
	set_owner(futex, words_from(scene, 0), 0);
	futex->shared = false;
	return true;
}

/* Since glibc 2.25: readers, writers, the phase's futex, the writers' futex, two of padding, the writer. */
static bool match_rwlock(struct futex *futex, const struct scene *scene)
{
	static const int futexes[] = { 2, 3, 0 };

	for (size_t i = 0; i < COUNT_OF(futexes); i++) {
		const uint32_t *lock = words_from(scene, futexes[i]);
		unsigned writer = scene->wide ? 6 : 7;

		if (!(scene->expected & RWLOCK_FUTEX_USED) || (futexes[i] && scene->expected > 3))
			continue;
		if (!(lock[0] & RWLOCK_WRITE_LOCKED) || lock[2] > 3 || (lock[3] | RWLOCK_FUTEX_USED) != 3 ||
		    (lock[0] ^ lock[2]) & RWLOCK_WRITE_PHASE || lock[4] || lock[5] || lock[writer] >= MAX_TID)
			continue;
		found(futex, FUTEX_KIND_RWLOCK, futexes[i]);
		set_owner(futex, lock, writer);
		return true;
	}
	return false;
}

/* The newest and oldest positions in the queue of waiters, some sizes, a count of waiters, two futexes. */
static bool is_condvar(const struct scene *scene, int first_futex, int group)
{
	const uint32_t *condvar = words_from(scene, first_futex + group);
	uint32_t flags = condvar[first_futex - 1], waiters = flags >> 3;
	uint64_t newest = pair(condvar) >> 1, oldest = pair(condvar + 2);

	if (scene->wide && (scene->address / sizeof(uint32_t) - (unsigned)group) % 2)
		return false;
	if (!waiters || waiters >= MAX_TID || waiters > newest || (flags & 1) != scene->shared)
		return false;
	for (int i = 4; i < first_futex - 1; i++)
		if (condvar[i] >= MAX_QUEUE)
			return false;
	/* The oldest position was doubled too until 2.41, whose algorithm some put into the older layout. */
	return newest - oldest - 1 < MAX_QUEUE || (first_futex == 10 && newest - oldest / 2 - 1 < MAX_QUEUE);
}

/* A waiter sleeps on either of two futexes, which are 10 words in since glibc 2.25, and 8 since 2.41. */
static bool match_condvar(struct futex *futex, const struct scene *scene)
{
	for (int first_futex = 10; first_futex >= 8; first_futex -= 2)
		for (int group = 0; group < 2; group++)
			if (is_condvar(scene, first_futex, group))
				return found(futex, FUTEX_KIND_CONDVAR, first_futex + group);
	return false;
}

/* Before glibc 2.25: lock, futex, then 64-bit counts of waits and of wake-ups, whose sum is the futex. */
static bool match_old_condvar(struct futex *futex, const struct scene *scene)
{
	const uint32_t *condvar = words_from(scene, 1);

	return condvar[0] <= 2 && pair(condvar + 2) > pair(condvar + 4) &&
	       pair(condvar + 4) >= pair(condvar + 6) && condvar[1] == condvar[2] + condvar[4] &&
	       condvar[scene->wide ? 10 : 9] >= 2 && found(futex, FUTEX_KIND_CONDVAR, 1);
}

/* Before glibc 2.25: lock, readers, a futex each for readers and writers, a count of each, the writer. */
static bool match_old_rwlock(struct futex *futex, const struct scene *scene)
{
	/* Only the lock's alignment tells its futexes apart, and i386 has none to speak of. */
	int index = scene->address % 8 ? 3 : 2;
	const uint32_t *lock = words_from(scene, index);

	if (!scene->wide || lock[0] > 2 || !lock[index + 2] || !lock[1] == !lock[6] ||
	    (lock[1] | lock[4] | lock[5] | lock[6]) >= MAX_TID)
		return false;
	found(futex, FUTEX_KIND_RWLOCK, index);
	set_owner(futex, lock, 6);
	futex->proof = FUTEX_PROOF_CALLER;
	return true;
}

/* value, waiters, sharing; on i386 value, sharing, padding, waiters. */
static bool match_semaphore(struct futex *futex, const struct scene *scene)
{
	const uint32_t *semaphore = words_from(scene, 0);
	uint32_t waiters = semaphore[scene->wide ? 1 : 3], sharing = semaphore[scene->wide ? 2 : 1];

	return scene->operation == FUTEX_WAIT_BITSET && (scene->real_time || scene->timed) &&
	       scene->expected == !scene->wide && waiters && waiters < MAX_TID &&
	       sharing == (scene->shared ? FUTEX_PRIVATE_FLAG : 0) && found(futex, FUTEX_KIND_SEMAPHORE, 0);
}

/* arrivals, the arrivals before this round, the size of a round, sharing, departures. */
static bool match_barrier(struct futex *futex, const struct scene *scene)
{
	const uint32_t *barrier = words_from(scene, 1);

	return !scene->timed && barrier[2] > 1 && barrier[2] < MAX_TID && barrier[1] % barrier[2] == 0 &&
	       barrier[0] > barrier[1] && barrier[0] - barrier[1] < barrier[2] && barrier[4] <= barrier[1] &&
	       barrier[3] == (scene->shared ? FUTEX_PRIVATE_FLAG : 0) && found(futex, FUTEX_KIND_BARRIER, 1);
}

/* The layouts that are hardest to fit by chance come first. */
static void match_layouts(struct futex *futex, const struct scene *scene)
{
	static bool (*const matchers[])(struct futex *, const struct scene *) = {
		match_held_mutex, match_join,	     match_stdio,      match_rwlock,
		match_condvar,	  match_old_condvar, match_semaphore,  match_barrier,
		match_mutex,	  match_musl_mutex,  match_old_rwlock,
	};

	for (size_t i = 0; i < COUNT_OF(matchers); i++) {
		struct futex attempt = *futex;

		if (matchers[i](&attempt, scene)) {
			*futex = attempt;
			return;
		}
	}
}

bool futex_inspect(struct futex *futex, pid_t tid, const struct syscall *call, unsigned word_size)
{
	struct scene scene = {
		.tid = tid,
		.address = call->args[0],
		.operation = (uint32_t)call->args[1] & (uint32_t)FUTEX_CMD_MASK,
		.expected = (uint32_t)call->args[2],
		.wide = word_size == 8,
		.shared = !(call->args[1] & FUTEX_PRIVATE_FLAG),
		.real_time = call->args[1] & FUTEX_CLOCK_REALTIME,
		.timed = call->args[3] != 0,
	};
	bool inherits = scene.operation == FUTEX_LOCK_PI || scene.operation == OP_LOCK_PI2;

	if (!inherits && scene.operation != FUTEX_WAIT && scene.operation != FUTEX_WAIT_BITSET &&
	    scene.operation != FUTEX_WAIT_REQUEUE_PI)
		return false;
	*futex = (struct futex){ .word = scene.address,
				 .object = scene.address,
				 .word_size = word_size,
				 .shared = scene.shared,
				 .timed = scene.timed };
	read_scene(&scene);
	if (inherits) {
		futex->kind = FUTEX_KIND_MUTEX;
		futex->proof = FUTEX_PROOF_KERNEL;
		set_owner(futex, words_from(&scene, 0), 0);
	} else {
		match_layouts(futex, &scene);
	}
	return true;
}

/* What only might be a mutex has an owner once all of it fits. */
static bool read_new_owner(const struct futex *futex, pid_t tid, pid_t *owner)
{
	struct scene scene = { .tid = tid,
			       .address = futex->word,
			       .expected = MUTEX_CONTENDED,
			       .wide = futex->word_size == 8,
			       .shared = futex->shared };
	struct futex again = { .word = futex->word };
	bool readable = read_scene(&scene);

	*owner = match_held_mutex(&again, &scene) ? again.owner : 0;
	return readable;
}

bool futex_read_owner(const struct futex *futex, pid_t tid, pid_t *owner)
{
	if (futex->proof == FUTEX_PROOF_VACANT)
		return read_new_owner(futex, tid, owner);

	bool descriptor = futex->kind == FUTEX_KIND_STDIO;
	size_t size = descriptor ? futex->word_size : sizeof(uint32_t);
	uint64_t value = 0;

	if (memory_read(tid, futex->owner_address, &value, size) != size)
		return false;
	*owner =
		descriptor ? tid_of_descriptor(tid, value, futex->word_size) : plausible_tid((uint32_t)value);
	return true;
}

const char *futex_kind_name(enum futex_kind kind)
{
	static const char *const names[] = {
		[FUTEX_KIND_PLAIN] = "futex",	      [FUTEX_KIND_MUTEX] = "mutex",
		[FUTEX_KIND_RWLOCK] = "rwlock",	      [FUTEX_KIND_STDIO] = "stdio",
		[FUTEX_KIND_JOIN] = "join",	      [FUTEX_KIND_CONDVAR] = "condvar",
		[FUTEX_KIND_SEMAPHORE] = "semaphore", [FUTEX_KIND_BARRIER] = "barrier",
	};

	return names[kind];
}
