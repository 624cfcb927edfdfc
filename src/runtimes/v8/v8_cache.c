/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_cache.h"

#include <string.h>

#include "base/alloc.h"

enum { MAX_CACHE_BYTES = 32 << 20, WALK_BUDGET_BYTES = 256 << 20 };
enum { GRANULE_BYTES = 32 }; /* no two pieces of generated code share one */

struct code_entry {
	struct v8_code code;
	uint64_t checked_walk; /* the last in which the stamp was checked */
	bool matches;
	uint64_t closure; /* of its latest frame */
};

struct start_entry {
	uint64_t granule, start;
};

static bool read_late(void *reader, uint64_t address, void *buffer, size_t size)
{
	return late_read(reader, address, buffer, size);
}

void v8_cache_init(struct v8_cache *cache, const struct v8_layout *layout, struct late_reader *reader)
{
	*cache = (struct v8_cache){ .walk = 0 };
	v8_heap_init(&cache->heap, layout);
	cache->heap.read = read_late;
	cache->heap.context = reader;
	v8_functions_init(&cache->functions, &cache->heap);
	table_init(&cache->codes, sizeof(uint64_t), sizeof(struct code_entry));
	table_init(&cache->starts, sizeof(uint64_t), sizeof(struct start_entry));
}

void v8_cache_deinit(struct v8_cache *cache)
{
	table_each(struct code_entry, entry, &cache->codes)
		v8_code_deinit(&entry->code);
	table_deinit(&cache->codes);
	table_deinit(&cache->starts);
	v8_functions_deinit(&cache->functions);
	v8_heap_deinit(&cache->heap);
}

static bool is_full(const struct v8_cache *cache)
{
	return cache->bytes + cache->functions.bytes + cache->starts.count * sizeof(struct start_entry) >
	       MAX_CACHE_BYTES;
}

static struct code_entry *known_entry(const struct v8_cache *cache, const struct v8_site *site)
{
	if (!site->pc)
		return table_find(&cache->codes, &site->clues.bytecode);

	const struct start_entry *seen = table_find(&cache->starts, &(uint64_t){ site->pc / GRANULE_BYTES });
	struct code_entry *entry = seen ? table_find(&cache->codes, &seen->start) : NULL;

	return entry && site->pc - entry->code.start < entry->code.size ? entry : NULL;
}

static void check_stamps(struct v8_cache *cache, struct code_entry *const *entries, size_t count)
{
	AUTO_FREE struct scatter_read *reads = xcalloc(count, V8_STAMP_RANGES * sizeof(*reads));
	AUTO_FREE unsigned char *bytes = xcalloc(count, (size_t)V8_STAMP_RANGES * V8_STAMP_RANGE_BYTES);
	size_t total = 0;

	for (size_t i = 0; i < count; i++) {
		const struct v8_stamp *stamp = &entries[i]->code.stamp;

		for (unsigned j = 0; j < stamp->count; j++, total++)
			reads[total] = (struct scatter_read){ stamp->ranges[j].address,
							      bytes + total * V8_STAMP_RANGE_BYTES,
							      stamp->ranges[j].size };
	}
	late_read_scattered(cache->heap.context, reads, total);

	const struct scatter_read *read = reads;

	for (size_t i = 0; i < count; i++) {
		const struct v8_stamp *stamp = &entries[i]->code.stamp;

		entries[i]->matches = true;
		for (unsigned j = 0; j < stamp->count; j++, read++)
			entries[i]->matches &=
				read->done && !memcmp(read->buffer, stamp->ranges[j].bytes, read->size);
	}
}

void v8_cache_begin(struct v8_cache *cache, const struct v8_site *sites, size_t count)
{
	ARRAY(struct code_entry *) entries = { 0 };

	if (is_full(cache)) {
		const struct v8_heap old = cache->heap;

		v8_cache_deinit(cache);
		v8_cache_init(cache, old.layout, old.context);
	}
	cache->walk++;
	cache->heap.budget_bytes = WALK_BUDGET_BYTES;
	for (size_t i = 0; i < count; i++) {
		struct code_entry *entry = known_entry(cache, &sites[i]);

		if (entry && entry->checked_walk != cache->walk) {
			entry->checked_walk = cache->walk;
			array_push(&entries, entry);
		}
	}
	if (entries.count)
		check_stamps(cache, entries.items, entries.count);
	array_deinit(&entries);
}

static bool is_current(struct v8_cache *cache, struct code_entry *entry)
{
	if (entry && entry->checked_walk != cache->walk) {
		entry->checked_walk = cache->walk;
		entry->matches = v8_heap_matches(&cache->heap, &entry->code.stamp);
	}
	return entry && entry->matches;
}

static struct code_entry *store(struct v8_cache *cache, const struct v8_code *code)
{
	struct code_entry *entry = table_put(&cache->codes, &code->start, NULL);

	v8_code_deinit(&entry->code);
	*entry = (struct code_entry){ *code, cache->walk, true };
	cache->bytes += v8_code_bytes(code);
	if (is_full(cache))
		cache->heap.budget_bytes = 0;
	return entry;
}

static struct code_entry *read_entry(struct v8_cache *cache, const struct v8_site *site)
{
	struct v8_code code;

	if (!site->pc)
		return v8_code_read_bytecode(&code, &cache->functions, &site->clues) ? store(cache, &code) :
										       NULL;

	uint64_t start = v8_code_find_start(&cache->heap, site->pc);
	struct code_entry *entry = table_find(&cache->codes, &start);

	if (!start)
		return NULL;

	struct start_entry *seen = table_put(&cache->starts, &(uint64_t){ site->pc / GRANULE_BYTES }, NULL);

	seen->start = start;
	if (is_current(cache, entry))
		return entry;
	return v8_code_read_generated(&code, &cache->functions, start, &site->clues) ? store(cache, &code) :
										       NULL;
}

/*
 * Code may have been moved or freed since the sample, or the process may have exited.  What was there before
 * is then still believed for a frame that has the very same closure.
 */
const struct v8_code *v8_cache_find(struct v8_cache *cache, const struct v8_site *site)
{
	struct code_entry *known = known_entry(cache, site);
	struct v8_site with_past = *site;

	with_past.clues.shared = known ? known->code.shared : 0;

	struct code_entry *entry = is_current(cache, known) ? known : read_entry(cache, &with_past);

	if (!entry && known && known->closure && known->closure == site->clues.closure)
		entry = known;
	if (entry && !site->clues.is_frameless)
		entry->closure = site->clues.closure;
	return entry ? &entry->code : NULL;
}
