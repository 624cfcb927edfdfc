/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The one hash table.  Entries have a fixed size and begin with their key, which
 * is compared as bytes and so must hold no padding.  They lie side by side in
 * the order of their arrival, so an entry's index serves as an id for its key.
 * Adding or removing moves entries: keep indexes, not pointers.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct table {
	void *entries;
	uint32_t count;

	size_t key_size, entry_size, capacity;
	struct table_slot *slots;
	uint32_t slot_count;
};

/* Allocates nothing. */
void table_init(struct table *table, size_t key_size, size_t entry_size);
void table_deinit(struct table *table);

/* Removes every entry, and keeps the memory. */
void table_clear(struct table *table);

/* The entry with this key, or NULL. */
void *table_find(const struct table *table, const void *key);

/* The entry with this key.  A new one is zeroed after the key.  `added` may be NULL. */
void *table_put(struct table *table, const void *key, bool *added) __attribute__((returns_nonnull));

/* As table_put, but returns the entry's index. */
uint32_t table_intern(struct table *table, const void *key);

/* Removes the key, if it is there.  The last entry takes over its index. */
void table_remove(struct table *table, const void *key);

static inline void *table_at(const struct table *table, uint32_t index)
{
	return (char *)table->entries + index * table->entry_size;
}

static inline uint32_t table_index(const struct table *table, const void *entry)
{
	return (uint32_t)((size_t)((const char *)entry - (const char *)table->entries) / table->entry_size);
}

/* `entry` points to each entry in turn.  The table must not change meanwhile. */
#define table_each(type, entry, table) \
	for (type *entry = (table)->entries; entry && entry < (type *)(table)->entries + (table)->count; \
	     entry++)

/* The hash differs from run to run, so that no input can be made to collide. */
uint64_t hash_bytes(const void *bytes, size_t size);
