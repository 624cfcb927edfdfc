/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/watch.h"

#include "base/alloc.h"
#include "base/clock.h"

/* How long to keep away from a process after a read of its memory has hung. */
#define PAUSE_NS (5 * NS_PER_S)

struct watched_lock {
	struct watch_key key;
	struct futex futex;
	pid_t tid;
	uint64_t serial;
	int64_t paused_until_ns;
};

void watch_init(struct watch *watch)
{
	*watch = (struct watch){ 0 };
	table_init(&watch->locks, sizeof(struct watch_key), sizeof(struct watched_lock));
}

void watch_deinit(struct watch *watch)
{
	table_deinit(&watch->locks);
	free(watch->unwanted);
}

void watch_add(struct watch *watch, pid_t pid, pid_t tid, const struct futex *futex)
{
	struct watch_key key = { (uint64_t)pid, futex->owner_address };

	if (!watch_wants(futex))
		return;

	struct watched_lock *lock = table_put(&watch->locks, &key, NULL);

	*lock = (struct watched_lock){ .key = key, .futex = *futex, .tid = tid, .serial = ++watch->serial };
}

static void drop_unwanted(struct watch *watch)
{
	AUTO_FREE struct watch_readings *unwanted = atomic_exchange(&watch->unwanted, NULL);

	for (size_t i = 0; unwanted && i < unwanted->count; i++) {
		const struct watched_lock *lock = table_find(&watch->locks, &unwanted->items[i].key);

		if (lock && lock->serial == unwanted->items[i].serial)
			table_remove(&watch->locks, &unwanted->items[i].key);
	}
}

static void pause_hung_process(struct watch *watch, int64_t now_ns)
{
	table_each(struct watched_lock, lock, &watch->locks)
		if (lock->key.pid == (uint64_t)watch->reading)
			lock->paused_until_ns = now_ns + PAUSE_NS;
	watch->reading = 0;
}

static struct watch_reading read_lock(struct watch *watch, struct watched_lock lock)
{
	struct watch_reading reading = { .key = lock.key, .serial = lock.serial };
	pid_t pid = (pid_t)lock.key.pid;

	watch->reading = pid;
	if (!futex_read_owner(&lock.futex, lock.tid, &reading.owner))
		futex_read_owner(&lock.futex, pid, &reading.owner);
	watch->reading = 0;
	return reading;
}

struct watch_readings *watch_read(struct watch *watch)
{
	if (!watch->locks.count)
		return NULL;

	struct watch_readings readings = { 0 };
	int64_t now_ns = clock_now_ns();

	drop_unwanted(watch);
	if (watch->reading)
		pause_hung_process(watch, now_ns);
	for (uint32_t left = MIN(watch->locks.count, WATCH_READS_PER_TICK); left > 0; left--) {
		const struct watched_lock *lock = table_at(&watch->locks, watch->next++ % watch->locks.count);

		/* A new waiter's probe has just read the owner. */
		if (lock->serial <= watch->serial_at_last_tick && now_ns >= lock->paused_until_ns)
			readings.items[readings.count++] = read_lock(watch, *lock);
	}
	watch->serial_at_last_tick = watch->serial;
	return readings.count ? xmemdup(&readings, sizeof(readings)) : NULL;
}

void watch_drop(struct watch *watch, const struct watch_readings *unwanted)
{
	/* A list that is replaced unread costs nothing: its locks are read, and sent back, again. */
	if (unwanted->count)
		free(atomic_exchange(&watch->unwanted, xmemdup(unwanted, sizeof(*unwanted))));
}
