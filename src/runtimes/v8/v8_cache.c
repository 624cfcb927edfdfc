/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/v8/v8_cache.h"

#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"

enum { WALK_BUDGET_BYTES = 256 << 20 };
enum { GRANULE_BYTES = 32 }; /* no two pieces of generated code share one */

#define RECENT_NS NS_PER_S

struct cached_code {
	struct v8_code code;
	uint64_t checked_walk; /* the last in which the stamp was checked */
	bool matches;
	bool replaced_another;
	int64_t first_ns, last_ns; /* from when until when it is known to have been there */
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
	table_init(&cache->codes, sizeof(uint64_t), sizeof(struct cached_code));
	table_init(&cache->starts, sizeof(uint64_t), sizeof(struct start_entry));
}

void v8_cache_deinit(struct v8_cache *cache)
{
	table_each(struct cached_code, entry, &cache->codes)
		v8_code_deinit(&entry->code);
	table_deinit(&cache->codes);
	table_deinit(&cache->starts);
	v8_functions_deinit(&cache->functions);
	v8_heap_deinit(&cache->heap);
}

static bool is_full(const struct v8_cache *cache)
{
	return cache->bytes + cache->functions.bytes + cache->starts.count * sizeof(struct start_entry) >
	       V8_MAX_CACHE_BYTES;
}

static struct cached_code *known_entry(const struct v8_cache *cache, const struct v8_site *site)
{
	if (!site->pc)
		return table_find(&cache->codes, &site->clues.bytecode);

	const struct start_entry *seen = table_find(&cache->starts, &(uint64_t){ site->pc / GRANULE_BYTES });
	struct cached_code *entry = seen ? table_find(&cache->codes, &seen->start) : NULL;

	return entry && site->pc - entry->code.start < entry->code.size ? entry : NULL;
}

static void check_stamps(struct v8_cache *cache, struct cached_code *const *entries, size_t count)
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

void v8_cache_begin(struct v8_cache *cache, int64_t sample_ns, const struct v8_site *sites, size_t count)
{
	ARRAY(struct cached_code *) entries = { 0 };

	if (is_full(cache)) {
		const struct v8_heap old = cache->heap;

		v8_cache_deinit(cache);
		v8_cache_init(cache, old.layout, old.context);
	}
	cache->walk++;
	cache->sample_ns = sample_ns;
	cache->now_ns = clock_now_ns();
	cache->heap.budget_bytes = WALK_BUDGET_BYTES;
	for (size_t i = 0; i < count; i++) {
		struct cached_code *entry = known_entry(cache, &sites[i]);

		if (entry && entry->checked_walk != cache->walk) {
			entry->checked_walk = cache->walk;
			array_push(&entries, entry);
		}
	}
	if (entries.count)
		check_stamps(cache, entries.items, entries.count);
	array_deinit(&entries);
}

static bool is_current(struct v8_cache *cache, struct cached_code *entry)
{
	if (entry && entry->checked_walk != cache->walk) {
		entry->checked_walk = cache->walk;
		entry->matches = v8_heap_matches(&cache->heap, &entry->code.stamp);
	}
	if (entry && entry->matches)
		entry->last_ns = cache->now_ns;
	return entry && entry->matches;
}

static bool is_recent(const struct v8_cache *cache, const struct cached_code *entry)
{
	return entry && entry->last_ns && cache->now_ns - entry->last_ns < RECENT_NS;
}

/* `former` is what was at the site before, or NULL. */
static struct cached_code *store(struct v8_cache *cache, const struct v8_code *code,
				 const struct cached_code *former)
{
	struct cached_code fresh = { *code, cache->walk, true, .first_ns = clock_now_ns(),
				     .last_ns = cache->now_ns };

	if (former && v8_function_equal(former->code.function, code->function)) {
		fresh.first_ns = former->first_ns;
		fresh.replaced_another = former->replaced_another;
	} else {
		fresh.replaced_another = is_recent(cache, former);
	}

	struct cached_code *entry = table_put(&cache->codes, &code->start, NULL);

	v8_code_deinit(&entry->code);
	*entry = fresh;
	cache->bytes += v8_code_bytes(code);
	if (is_full(cache))
		cache->heap.budget_bytes = 0;
	return entry;
}

/* Reads what is at a site now.  If that fails, `is_vacant` says whether there is no code at all. */
static struct cached_code *read_entry(struct v8_cache *cache, const struct v8_site *site,
				      const struct cached_code *former, bool *is_vacant)
{
	struct v8_clues clues = site->clues;
	struct v8_code code;

	clues.shared = former ? former->code.shared : 0;
	if (!site->pc) {
		*is_vacant = v8_heap_type(&cache->heap, clues.bytecode) != cache->heap.layout->type.bytecode;
		return v8_code_read_bytecode(&code, &cache->functions, &clues) ? store(cache, &code, former) :
										 NULL;
	}

	uint64_t start = v8_code_find_start(&cache->heap, site->pc);
	struct cached_code *entry = table_find(&cache->codes, &start);

	*is_vacant = !start;
	if (!start)
		return NULL;

	struct start_entry *seen = table_put(&cache->starts, &(uint64_t){ site->pc / GRANULE_BYTES }, NULL);

	seen->start = start;
	if (is_current(cache, entry))
		return entry;
	return v8_code_read_generated(&code, &cache->functions, start, &clues) ?
		       store(cache, &code, former ?: entry) :
		       NULL;
}

/*
 * Code that was known before the sample and is still there is the frame's.  Newer code may have taken the
 * place of the frame's, so the frame must lead to its function too.  Closures reuse addresses as well, so
 * if another function's code is known to have been there, only what the sampler thread copied will do.
 */
static bool was_sampled(struct v8_cache *cache, struct cached_code *entry, const struct v8_clues *clues)
{
	if (entry->first_ns > cache->sample_ns && (!entry->replaced_another || clues->sampled_script_id) &&
	    v8_code_fits(&entry->code, &cache->heap, clues))
		entry->first_ns = cache->sample_ns;
	return entry->first_ns <= cache->sample_ns;
}

/* If recent code has gone and nothing is in its place, it went after the sample, or the process exited. */
const struct v8_code *v8_cache_find(struct v8_cache *cache, const struct v8_site *site)
{
	struct cached_code *known = known_entry(cache, site);
	bool is_vacant = false;
	struct cached_code *entry =
		is_current(cache, known) ? known : read_entry(cache, site, known, &is_vacant);

	if (entry)
		return was_sampled(cache, entry, &site->clues) ? &entry->code : NULL;
	return is_vacant && is_recent(cache, known) && known->first_ns <= cache->sample_ns ? &known->code :
											     NULL;
}
