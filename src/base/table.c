/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/table.h"

#include <string.h>

#include "base/alloc.h"
#include "base/array.h"

/* Open addressing with linear probing, at most half full. */
struct table_slot {
	uint32_t hash;
	uint32_t position; /* the entry's index plus one; 0 in a free slot */
};

static uint64_t mix(uint64_t value)
{
	__uint128_t product = (__uint128_t)value * 0x9e3779b97f4a7c15;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
	static const char seed; /* address space randomisation makes its address the seed */
	const unsigned char *at = bytes;
	uint64_t hash = (uintptr_t)&seed + size, word;

	for (; size >= sizeof(word); size -= sizeof(word), at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = mix(hash ^ word);
	}
	for (word = 0; size > 0; size--)
		word = word << 8 | *at++;
	return mix(hash ^ word);
}

void table_init(struct table *table, size_t key_size, size_t entry_size)
{
	*table = (struct table){ .key_size = key_size, .entry_size = entry_size };
}

void table_deinit(struct table *table)
{
	free(table->entries);
	free(table->slots);
	table_init(table, table->key_size, table->entry_size);
}

void table_clear(struct table *table)
{
	if (table->count)
		memset(table->slots, 0, table->slot_count * sizeof(*table->slots));
	table->count = 0;
}

static uint32_t hash_key(const struct table *table, const void *key)
{
	return (uint32_t)hash_bytes(key, table->key_size);
}

/* The slot that holds the key, or the free one where it would go. */
static struct table_slot *probe(const struct table *table, const void *key, uint32_t hash)
{
	for (uint32_t i = hash;; i++) {
		struct table_slot *slot = &table->slots[i & (table->slot_count - 1)];

		if (!slot->position)
			return slot;
		if (slot->hash == hash &&
		    memcmp(table_at(table, slot->position - 1), key, table->key_size) == 0)
			return slot;
	}
}

static void place(struct table *table, struct table_slot slot)
{
	uint32_t mask = table->slot_count - 1, i = slot.hash & mask;

	while (table->slots[i].position)
		i = (i + 1) & mask;
	table->slots[i] = slot;
}

static void grow_slots(struct table *table)
{
	AUTO_FREE struct table_slot *old = table->slots;
	uint32_t old_count = table->slot_count;

	table->slot_count = MAX(old_count * 2, 16);
	table->slots = xcalloc(table->slot_count, sizeof(*table->slots));
	for (uint32_t i = 0; i < old_count; i++)
		if (old[i].position)
			place(table, old[i]);
}

void *table_find(const struct table *table, const void *key)
{
	if (!table->count)
		return NULL;

	const struct table_slot *slot = probe(table, key, hash_key(table, key));

	return slot->position ? table_at(table, slot->position - 1) : NULL;
}

void *table_put(struct table *table, const void *key, bool *added)
{
	if (table->count >= table->slot_count / 2)
		grow_slots(table);

	uint32_t hash = hash_key(table, key);
	struct table_slot *slot = probe(table, key, hash);

	if (added)
		*added = !slot->position;
	if (slot->position)
		return table_at(table, slot->position - 1);

	table->entries = array_grow(table->entries, &table->capacity, table->count + 1, table->entry_size);
	void *entry = table_at(table, table->count++);

	*slot = (struct table_slot){ hash, table->count };
	memset(entry, 0, table->entry_size);
	return memcpy(entry, key, table->key_size);
}

uint32_t table_intern(struct table *table, const void *key)
{
	return table_index(table, table_put(table, key, NULL));
}

/* Frees a slot, and reinserts the slots after it, which a search might otherwise no longer reach. */
static void vacate(struct table *table, struct table_slot *slot)
{
	uint32_t mask = table->slot_count - 1;

	slot->position = 0;
	for (uint32_t i = (uint32_t)(slot - table->slots + 1) & mask; table->slots[i].position;
	     i = (i + 1) & mask) {
		struct table_slot moved = table->slots[i];

		table->slots[i].position = 0;
		place(table, moved);
	}
}

void table_remove(struct table *table, const void *key)
{
	if (!table->count)
		return;

	struct table_slot *slot = probe(table, key, hash_key(table, key));
	uint32_t position = slot->position;

	if (!position)
		return;
	vacate(table, slot);
	if (position != table->count) {
		const void *last = table_at(table, table->count - 1);

		probe(table, last, hash_key(table, last))->position = position;
		memcpy(table_at(table, position - 1), last, table->entry_size);
	}
	table->count--;
}
