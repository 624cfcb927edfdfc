/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/probe/owner_poll.h"

#include "base/alloc.h"
#include "process/stuck.h"

struct polled_lock {
	struct lock_key key;
	struct futex futex;
	pid_t tid;
	uint64_t serial;
};

void owner_poll_init(struct owner_poll *poll)
{
	*poll = (struct owner_poll){ 0 };
	table_init(&poll->locks, sizeof(struct lock_key), sizeof(struct polled_lock));
}

void owner_poll_deinit(struct owner_poll *poll)
{
	table_deinit(&poll->locks);
	free(poll->unwanted);
}

void owner_poll_add(struct owner_poll *poll, pid_t pid, pid_t tid, const struct futex *futex)
{
	struct lock_key key = { (uint64_t)pid, futex->owner_address };

	if (!owner_poll_wants(futex))
		return;

	struct polled_lock *lock = table_put(&poll->locks, &key, NULL);

	*lock = (struct polled_lock){ .key = key, .futex = *futex, .tid = tid, .serial = ++poll->serial };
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

/* Takes the lock by value: if a read hangs, another sampler thread takes over the table. */
static struct owner_reading read_lock(struct polled_lock lock)
{
	struct owner_reading reading = { .key = lock.key, .serial = lock.serial };

	if (!futex_read_owner(&lock.futex, lock.tid, &reading.owner))
		futex_read_owner(&lock.futex, (pid_t)lock.key.pid, &reading.owner);
	return reading;
}

struct owner_readings *owner_poll_read(struct owner_poll *poll)
{
	if (!poll->locks.count)
		return NULL;

	struct owner_readings readings = { 0 };

	drop_unwanted(poll);
	for (uint32_t left = MIN(poll->locks.count, OWNER_POLL_READS_PER_TICK); left > 0; left--) {
		const struct polled_lock *lock = table_at(&poll->locks, poll->next++ % poll->locks.count);

		/* Skip a lock that was added in this tick: its waiter's probe has just read the owner. */
		if (lock->serial <= poll->serial_at_last_tick &&
		    !stuck_lately((pid_t)lock->key.pid, STUCK_MEMORY))
			readings.items[readings.count++] = read_lock(*lock);
	}
	poll->serial_at_last_tick = poll->serial;
	return readings.count ? xmemdup(&readings, sizeof(readings)) : NULL;
}

void owner_poll_drop(struct owner_poll *poll, const struct owner_readings *unwanted)
{
	/* A list that the sampler has not taken yet can be freed: its locks get read and sent back again. */
	if (unwanted->count)
		free(atomic_exchange(&poll->unwanted, xmemdup(unwanted, sizeof(*unwanted))));
}
