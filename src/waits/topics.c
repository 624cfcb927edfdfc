/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/topics.h"

#include <string.h>

#include "base/alloc.h"

/* A list's head cannot move, as a table's entries do. */
struct topic_entry {
	struct topic_key key;
	struct topic *topic;
};

void topics_init(struct table *topics)
{
	table_init(topics, sizeof(struct topic_key), sizeof(struct topic_entry));
}

struct topic_key topics_lock(struct watch_key lock)
{
	return (struct topic_key){ true, lock.pid, lock.owner_address };
}

struct topic_key topics_end(struct end end)
{
	return (struct topic_key){ false, end.inode, (uint64_t)end.device << 32 | end.side };
}

struct topic *topics_find(const struct table *topics, struct topic_key key)
{
	const struct topic_entry *entry = table_find(topics, &key);

	return entry ? entry->topic : NULL;
}

void topics_join(struct table *topics, struct waiter *waiter, struct topic_key key)
{
	if (waiter->topic && memcmp(&waiter->topic->key, &key, sizeof(key)) == 0)
		return;
	topics_leave(topics, waiter);

	struct topic_entry *entry = table_put(topics, &key, NULL);

	if (!entry->topic)
		entry->topic = xmemdup(&(struct topic){ .key = key }, sizeof(struct topic));
	waiter->topic = entry->topic;
	LIST_INSERT_HEAD(&waiter->topic->waiters, waiter, in_topic);
}

void topics_leave(struct table *topics, struct waiter *waiter)
{
	struct topic *topic = waiter->topic;

	if (!topic)
		return;
	LIST_REMOVE(waiter, in_topic);
	waiter->topic = NULL;
	if (LIST_EMPTY(&topic->waiters)) {
		table_remove(topics, &topic->key);
		free(topic);
	}
}
