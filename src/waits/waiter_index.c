/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/waiter_index.h"

#include <string.h>

#include "base/alloc.h"

/* A table moves its entries and a list's head must not move, so the group is on the heap. */
struct waiter_group_entry {
	struct waiter_group_key key;
	struct waiter_group *group;
};

void waiter_index_init(struct table *index)
{
	table_init(index, sizeof(struct waiter_group_key), sizeof(struct waiter_group_entry));
}

struct waiter_group_key waiter_index_lock_key(struct lock_key lock)
{
	return (struct waiter_group_key){ true, lock.pid, lock.owner_address };
}

struct waiter_group_key waiter_index_endpoint_key(struct endpoint endpoint)
{
	return (struct waiter_group_key){ false, endpoint.inode,
					  (uint64_t)endpoint.device << 32 | endpoint.side };
}

struct waiter_group *waiter_index_find(const struct table *index, struct waiter_group_key key)
{
	const struct waiter_group_entry *entry = table_find(index, &key);

	return entry ? entry->group : NULL;
}

void waiter_index_join(struct table *index, struct waiter *waiter, struct waiter_group_key key)
{
	if (waiter->group && memcmp(&waiter->group->key, &key, sizeof(key)) == 0)
		return;
	waiter_index_leave(index, waiter);

	struct waiter_group_entry *entry = table_put(index, &key, NULL);

	if (!entry->group)
		entry->group = xmemdup(&(struct waiter_group){ .key = key }, sizeof(struct waiter_group));
	waiter->group = entry->group;
	LIST_INSERT_HEAD(&waiter->group->waiters, waiter, in_group);
}

void waiter_index_leave(struct table *index, struct waiter *waiter)
{
	struct waiter_group *group = waiter->group;

	if (!group)
		return;
	LIST_REMOVE(waiter, in_group);
	waiter->group = NULL;
	if (LIST_EMPTY(&group->waiters)) {
		table_remove(index, &group->key);
		free(group);
	}
}
