/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/address_space.h"

#include "base/alloc.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"
#include "symbols/image_cache.h"
#include "symbols/sorted.h"
#include "symbols/symtab.h"

/* An executable mapping. */
struct code_region {
	uint64_t start, end;
	struct code_location location; /* without an image until it is first needed */
};

struct address_space {
	struct symbols *symbols;
	struct image_cache *cache;
	pid_t pid, tid;
	struct maps *maps;
	uint64_t version;
	struct fs_context fs_context;
	ARRAY(struct code_region) regions;
	struct image_range reserved; /* for generated code */
};

struct address_space *address_space_create(struct symbols *symbols, pid_t pid)
{
	struct address_space *space = xcalloc(1, sizeof(*space));

	space->symbols = symbols;
	space->cache = image_cache_of(symbols);
	space->pid = pid;
	return space;
}

static void drop_regions(struct address_space *space)
{
	array_each(region, &space->regions) {
		if (region->location.image) {
			region->location.image->users--;
			region->location.image->last_use = space->cache->last_version;
		}
	}
	space->regions.count = 0;
}

void address_space_destroy(struct address_space *space)
{
	drop_regions(space);
	array_deinit(&space->regions);
	maps_release(space->maps);
	free(space);
}

static void list_regions(struct address_space *space)
{
	space->version = ++space->cache->last_version;
	drop_regions(space);
	array_each(mapping, &space->maps->mappings) {
		if (mapping->executable)
			array_push(&space->regions,
				   (struct code_region){ .start = mapping->start, .end = mapping->end });
	}
	/* Read the root and credentials now: the process may exit before its files are loaded. */
	fs_context_update(&space->fs_context, &space->cache->roots, space->pid, space->tid);
}

/* A library can be closed, rewritten in place and opened again, all at one address and inode. */
static bool has_overwritten_file(const struct address_space *space)
{
	array_each(region, &space->regions) {
		const struct image *image = region->location.image;

		if (image && image->file && !image->copied && elf_file_was_overwritten(image->file))
			return true;
	}
	return false;
}

void address_space_update(struct address_space *space, struct maps *maps, pid_t tid)
{
	struct maps *old = space->maps;

	space->tid = tid;
	if (maps == old)
		return;
	space->maps = maps_hold(maps);
	if (!old || old->code_hash != maps->code_hash || has_overwritten_file(space))
		list_regions(space);
	maps_release(old);
}

struct maps *address_space_maps(const struct address_space *space)
{
	return space->maps;
}

uint64_t address_space_version(const struct address_space *space)
{
	return space->version;
}

static struct code_location location_of(struct address_space *space, struct code_region *region)
{
	if (!region->location.image) {
		const struct mapping_owner owner = { space->maps, &space->fs_context, space->pid,
						     space->tid };

		region->location =
			image_cache_locate(space->cache, &owner, maps_find(space->maps, region->start));
		region->location.image->users++;
	}
	return region->location;
}

struct code_location address_space_find_code(struct address_space *space, uint64_t address)
{
	size_t count = sorted_count_up_to(&space->regions, address);

	if (count && address < space->regions.items[count - 1].end)
		return location_of(space, &space->regions.items[count - 1]);
	if (address >= space->reserved.start && address < space->reserved.end)
		return (struct code_location){ symbols_generated_image(space->symbols) };
	return (struct code_location){ 0 };
}

void address_space_reserve_generated(struct address_space *space, struct image_range range)
{
	space->reserved = range;
	space->version = ++space->cache->last_version;
}

/*
 * The image whose data holds an address.  Data follows the file's code, and .bss lies in anonymous memory
 * after the file.
 */
static struct code_location find_data(struct address_space *space, uint64_t address)
{
	const struct mapping *data = space->maps ? maps_find(space->maps, address) : NULL;
	size_t count = sorted_count_up_to(&space->regions, address);

	if (data && !data->inode)
		data = maps_find(space->maps, data->start - 1);
	if (!data || !data->inode || !count)
		return (struct code_location){ 0 };

	struct code_region *region = &space->regions.items[count - 1];
	const struct mapping *code = maps_find(space->maps, region->start);

	/* Code that has been moved to huge pages has no file. */
	if (code->inode && !maps_same_file(code, data))
		return (struct code_location){ 0 };

	struct code_location location = location_of(space, region);

	array_each(segment, &location.image->segments) {
		if (address - location.bias - segment->span.address < segment->memory_size)
			return location;
	}
	return (struct code_location){ 0 };
}

struct roots *address_space_roots(const struct address_space *space)
{
	return &space->cache->roots;
}

char *address_space_find_variable(struct address_space *space, uint64_t address, uint64_t *offset)
{
	struct code_location location = find_data(space, address);
	const struct symbol *symbol =
		location.image ? symtab_find_variable(location.image, address - location.bias) : NULL;

	if (!symbol)
		return NULL;
	*offset = address - location.bias - symbol->address;
	return demangle(symbol->name);
}
