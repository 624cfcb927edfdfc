/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/address_space.h"

#include "base/alloc.h"
#include "symbols/image_cache.h"
#include "symbols/elf_file.h"
#include "symbols/jit.h"
#include "symbols/sorted.h"

/* An executable mapping. */
struct region {
	uint64_t start, end;
	struct place place; /* without an image until it is first needed */
};

struct space {
	struct catalog *catalog;
	pid_t pid, tid;
	struct maps *maps;
	uint64_t version;
	struct viewpoint viewpoint;
	ARRAY(struct region) regions;
	struct jit *jit;
};

struct space *space_create(struct symbols *symbols, pid_t pid)
{
	struct space *space = xcalloc(1, sizeof(*space));

	space->catalog = catalog_of(symbols);
	space->pid = pid;
	return space;
}

static void drop_regions(struct space *space)
{
	array_each(region, &space->regions) {
		if (region->place.image) {
			region->place.image->users--;
			region->place.image->last_use = space->catalog->last_version;
		}
	}
	space->regions.count = 0;
}

void space_destroy(struct space *space)
{
	drop_regions(space);
	jit_destroy(space->jit);
	array_deinit(&space->regions);
	maps_release(space->maps);
	free(space);
}

static void list_regions(struct space *space)
{
	space->version = ++space->catalog->last_version;
	drop_regions(space);
	array_each(mapping, &space->maps->mappings) {
		if (mapping->executable)
			array_push(&space->regions,
				   (struct region){ .start = mapping->start, .end = mapping->end });
	}
	/* Now, since the process may be gone by the time that its files have loaded. */
	viewpoint_update(&space->viewpoint, &space->catalog->roots, space->pid, space->tid);
}

/* A library can be closed, rewritten in place and opened again, all at one address and inode. */
static bool has_overwritten_file(const struct space *space)
{
	array_each(region, &space->regions) {
		const struct image *image = region->place.image;

		if (image && image->file && !image->copied && elf_file_was_overwritten(image->file))
			return true;
	}
	return false;
}

void space_update(struct space *space, struct maps *maps, pid_t tid)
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

struct maps *space_maps(const struct space *space)
{
	return space->maps;
}

uint64_t space_version(const struct space *space)
{
	return space->version;
}

static struct place place_of(struct space *space, struct region *region)
{
	if (!region->place.image) {
		const struct holder holder = { space->maps, &space->viewpoint, space->tid };
		const struct mapping *mapping = maps_find(space->maps, region->start);
		struct image *image = catalog_find(space->catalog, &holder, mapping);

		image->users++;
		region->place = (struct place){ image, image->jit ? 0 : catalog_bias(image, mapping) };
	}
	return region->place;
}

struct place space_find_code(struct space *space, uint64_t address)
{
	size_t count = sorted_count_up_to(&space->regions, address);

	if (!count || address >= space->regions.items[count - 1].end)
		return (struct place){ 0 };
	return place_of(space, &space->regions.items[count - 1]);
}

/* A file's variables follow its code.  Those that start as zeros lie in anonymous memory after the file. */
struct place space_find_data(struct space *space, uint64_t address)
{
	const struct mapping *data = space->maps ? maps_find(space->maps, address) : NULL;
	size_t count = sorted_count_up_to(&space->regions, address);

	if (data && !data->inode)
		data = maps_find(space->maps, data->start - 1);
	if (!data || !data->inode || !count)
		return (struct place){ 0 };

	struct region *region = &space->regions.items[count - 1];

	if (maps_find(space->maps, region->start)->inode != data->inode)
		return (struct place){ 0 };

	struct place place = place_of(space, region);

	array_each(segment, &place.image->segments) {
		if (address - place.bias - segment->span.address < segment->memory_size)
			return place;
	}
	return (struct place){ 0 };
}

uint64_t space_name_jit_code(struct space *space, uint64_t address)
{
	if (!space->jit)
		space->jit = jit_create(&space->catalog->roots, space->pid);

	return strings_intern(&space->catalog->jit_names, jit_find_name(space->jit, space->tid, address));
}
