/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/probe/owner_poll.h"

#include <string.h>

#include "base/alloc.h"
#include "process/stuck.h"

/* With no more locks than this, all are read at each snapshot, which often spares their owners a second. */
enum { FEW_LOCKS = 2 };

struct polled_lock {
	struct lock_key key;
	struct futex futex; /* with the owner as last read */
	pid_t waiter;
	uint64_t serial, read_tick;
	pid_t owner_tid;    /* as /proc numbers it, or 0 */
	bool owner_sampled; /* since it became the owner */
};

static const char held_locks_type;

void owner_poll_init(struct owner_poll *poll)
{
	*poll = (struct owner_poll){ .tick = 1 };
	table_init(&poll->locks, sizeof(struct lock_key), sizeof(struct polled_lock));
	nested_tids_init(&poll->tids);
}

void owner_poll_deinit(struct owner_poll *poll)
{
	table_deinit(&poll->locks);
	nested_tids_deinit(&poll->tids);
	array_deinit(&poll->added);
	array_deinit(&poll->readings);
	free(poll->unwanted);
}

static void set_owner(const struct owner_poll *poll, struct polled_lock *lock, pid_t owner)
{
	lock->owner_sampled &= owner == lock->futex.owner;
	lock->futex.owner = owner;
	lock->owner_tid = nested_tids_translate(&poll->tids, (pid_t)lock->key.pid, owner);
}

void owner_poll_add(struct owner_poll *poll, pid_t pid, pid_t tid, const struct futex *futex)
{
	struct lock_key key = { (uint64_t)pid, futex->owner_address };

	if (!owner_poll_wants(futex))
		return;

	struct polled_lock *lock = table_put(&poll->locks, &key, NULL);

	lock->waiter = tid;
	lock->serial = ++poll->serial;
	lock->futex.runtime = futex->runtime;
	if (lock->read_tick == poll->tick && lock->futex.proof == futex->proof)
		return;
	set_owner(poll, lock, futex->owner);
	lock->futex = *futex;
	array_push(&poll->added, key);
}

/*
 * False if the process does not answer.  It works on a copy of the lock: if the read hangs, another sampler
 * thread takes over the table.
 */
static bool update_owner(const struct owner_poll *poll, struct polled_lock *lock)
{
	struct polled_lock copy = *lock;
	pid_t owner = 0;

	if (stuck_lately((pid_t)copy.key.pid, STUCK_MEMORY))
		return false;
	if (!futex_read_owner(&copy.futex, copy.waiter, &owner))
		futex_read_owner(&copy.futex, (pid_t)copy.key.pid, &owner);
	lock->futex.runtime = copy.futex.runtime;
	set_owner(poll, lock, owner);
	return true;
}

static struct polled_lock *next_due(struct owner_poll *poll)
{
	if (!poll->locks.count || poll->reads >= MIN(poll->reads_due, OWNER_POLL_READS_PER_TICK))
		return NULL;
	poll->reads++;
	return table_at(&poll->locks, poll->next++ % poll->locks.count);
}

/* A waiter's probe has just read the owner, which is enough if the owner has a snapshot too. */
static struct polled_lock *next_added(struct owner_poll *poll)
{
	while (poll->added.count) {
		struct polled_lock *lock = table_find(&poll->locks, &poll->added.items[--poll->added.count]);

		if (lock && lock->read_tick != poll->tick && !lock->owner_sampled)
			return lock;
	}
	return NULL;
}

pid_t owner_poll_next(struct owner_poll *poll, bool added, bool *unsampled)
{
	for (struct polled_lock *lock; (lock = added ? next_added(poll) : next_due(poll));) {
		if (!update_owner(poll, lock))
			continue;
		lock->read_tick = poll->tick;
		array_push(&poll->readings,
			   (struct owner_reading){ lock->key, lock->serial, lock->futex.owner });
		*unsampled = !lock->owner_sampled;
		if (lock->owner_tid)
			return lock->owner_tid;
	}
	return 0;
}

void owner_poll_attach_held(struct owner_poll *poll, struct snapshot *snapshot)
{
	struct held_locks held = { 0 };

	table_each(struct polled_lock, lock, &poll->locks) {
		bool owned = lock->owner_tid == snapshot->tid;

		lock->owner_sampled |= owned;
		/* Since a perf event took its snapshot, the thread has run on. */
		if (snapshot->origin == SNAPSHOT_PERF || held.count == OWNER_POLL_MAX_HELD)
			continue;
		if (!owned && (poll->locks.count > FEW_LOCKS || lock->key.pid != (uint64_t)snapshot->pid))
			continue;
		if (!update_owner(poll, lock) || lock->owner_tid != snapshot->tid)
			continue;
		lock->owner_sampled = true;
		held.keys[held.count++] = lock->key;
	}
	if (held.count)
		snapshot_attach(snapshot, &held_locks_type, &held, sizeof(held));
}

void owner_poll_remove_process(struct owner_poll *poll, pid_t pid)
{
	for (uint32_t i = poll->locks.count; i-- > 0;) {
		struct lock_key key = ((struct polled_lock *)table_at(&poll->locks, i))->key;

		if (key.pid == (uint64_t)pid)
			table_remove(&poll->locks, &key);
	}
}

struct held_locks owner_poll_held(const struct snapshot *snapshot)
{
	const void *attachment = snapshot_attachment(snapshot, &held_locks_type);
	struct held_locks held = { 0 };

	if (attachment)
		memcpy(&held, attachment, sizeof(held));
	return held;
}

static struct owner_readings *pack(const struct owner_reading *items, size_t count)
{
	struct owner_readings *readings = xcalloc(1, sizeof(*readings) + count * sizeof(*items));

	for (; readings->count < count; readings->count++)
		readings->items[readings->count] = items[readings->count];
	return readings;
}

static void drop_unwanted(struct owner_poll *poll)
{
	AUTO_FREE struct owner_readings *unwanted = atomic_exchange(&poll->unwanted, NULL);

	for (size_t i = 0; unwanted && i < unwanted->count; i++) {
		const struct polled_lock *lock = table_find(&poll->locks, &unwanted->items[i].key);

		if (lock && lock->serial == unwanted->items[i].serial)
			table_remove(&poll->locks, &unwanted->items[i].key);
	}
}

struct owner_readings *owner_poll_end_tick(struct owner_poll *poll)
{
	if (!poll->locks.count && !poll->reads_due && !poll->added.count)
		return NULL;

	struct owner_readings *readings = pack(poll->readings.items, poll->readings.count);

	readings->partial = poll->reads < poll->reads_due;
	drop_unwanted(poll);
	poll->tick++;
	poll->added.count = poll->readings.count = poll->reads = 0;
	poll->reads_due = poll->locks.count;
	return readings;
}

void owner_poll_drop(struct owner_poll *poll, const struct owner_reading *unwanted, size_t count)
{
	/* A list that the sampler has not taken yet can be freed: its locks get read and sent back again. */
	if (count)
		free(atomic_exchange(&poll->unwanted, pack(unwanted, count)));
}
