/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/waiter_index.h"

#include "base/alloc.h"

_Static_assert(sizeof(struct lock_key) == sizeof(struct endpoint), "each key must fill the union");

/* A table moves its entries and a list's head must not move, so the group is on the heap. */
struct waiter_group_entry {
	union waiter_key key;
	struct waiter_group *group;
};

void waiter_index_init(struct table *index)
{
	table_init(index, sizeof(union waiter_key), sizeof(struct waiter_group_entry));
}

struct waiter_group *waiter_index_find(const struct table *index, const void *key)
{
	const struct waiter_group_entry *entry = table_find(index, key);

	return entry ? entry->group : NULL;
}

void waiter_index_join(struct table *index, struct waiter *waiter, const void *key)
{
	if (waiter->group && waiter->group == waiter_index_find(index, key))
		return;
	waiter_index_leave(waiter);

	struct waiter_group_entry *entry = table_put(index, key, NULL);

	if (!entry->group)
		entry->group =
			xmemdup(&(struct waiter_group){ entry->key, index }, sizeof(struct waiter_group));
	waiter->group = entry->group;
	LIST_INSERT_HEAD(&waiter->group->waiters, waiter, in_group);
}

void waiter_index_leave(struct waiter *waiter)
{
	struct waiter_group *group = waiter->group;

	if (!group)
		return;
	LIST_REMOVE(waiter, in_group);
	waiter->group = NULL;
	if (LIST_EMPTY(&group->waiters)) {
		table_remove(group->index, &group->key);
		free(group);
	}
}
