/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/image_cache.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/macros.h"
#include "symbols/elf_file.h"
#include "symbols/safe_open.h"

/* A file may be out of reach only because its process has gone, so later processes try again. */
enum { MAX_ATTEMPTS = 16 };

/* Each holds memory and mappings, and keeps a deleted file on its disk.  A test suite runs thousands. */
enum { MAX_UNUSED_IMAGES = 128 };

struct identity {
	uint64_t device, inode; /* for the vdso, 0 and the size of a word */
};

struct entry {
	struct identity identity;
	struct image *image;
	unsigned attempts;
};

static void unload_oldest(struct catalog *catalog)
{
	struct image **oldest = NULL;
	size_t unused = 0;

	array_each(image, &catalog->loaded) {
		if ((*image)->users)
			continue;
		unused++;
		if (!oldest || (*image)->last_use < (*oldest)->last_use)
			oldest = image;
	}
	if (unused >= MAX_UNUSED_IMAGES) {
		image_unload(*oldest);
		array_swap_out(&catalog->loaded, oldest - catalog->loaded.items);
	}
}

static struct image *add_image(struct catalog *catalog, const struct viewpoint *viewpoint, const char *path,
			       struct elf_file *file)
{
	struct image *image = image_create(&catalog->options, viewpoint, path, file);

	array_push(&catalog->images, image);
	if (image->file) {
		unload_oldest(catalog);
		array_push(&catalog->loaded, image);
	}
	return image;
}

void catalog_init(struct catalog *catalog, const struct symbols_options *options)
{
	*catalog = (struct catalog){ .options = *options };
	table_init(&catalog->by_identity, sizeof(struct identity), sizeof(struct entry));
	strings_init(&catalog->jit_names);
	catalog->jit = add_image(catalog, NULL, "[jit]", NULL);
	catalog->jit->jit = true;
}

void catalog_deinit(struct catalog *catalog)
{
	array_each(image, &catalog->images)
		image_destroy(*image);
	array_deinit(&catalog->images);
	array_deinit(&catalog->loaded);
	table_deinit(&catalog->by_identity);
	strings_deinit(&catalog->jit_names);
	roots_deinit(&catalog->roots);
}

uint64_t catalog_bias(const struct image *image, const struct mapping *mapping)
{
	const struct image_segment *found = NULL;
	uint64_t end_offset = mapping->offset + (mapping->end - mapping->start);

	/* lld lets segments share a page of the file. */
	array_each(segment, &image->segments) {
		if (segment->offset < end_offset && mapping->offset < segment->offset + segment->span.size &&
		    (!found || (segment->executable && !found->executable)))
			found = segment;
	}
	return mapping->start - mapping->offset + (found ? found->offset - found->span.address : 0);
}

/* All programs of one ABI have the same vdso, and wprof's own is there when the target has gone. */
static struct blob fetch_vdso(const struct holder *holder, const struct mapping *mapping)
{
	struct mapping own = { .start = getauxval(AT_SYSINFO_EHDR) };
	struct maps maps = { .mappings = { &own, 1, 1 } };

	if (!own.start || holder->maps->word_size != sizeof(void *))
		return fetch_from_memory(holder->maps, holder->tid, mapping);
	own.end = own.start + (mapping->end - mapping->start);
	return fetch_from_memory(&maps, getpid(), &own);
}

/* Runtimes map shared memory twice, to write code through one mapping and run it through the other. */
static bool is_shared_memory(const struct mapping *mapping)
{
	static const char *const prefixes[] = { "/memfd:", "/dev/zero", "/dev/shm/", "/SYSV",
						"/anon_hugepage" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (strncmp(mapping->path, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	}
	return false;
}

static struct image *load(struct catalog *catalog, const struct holder *holder, const struct mapping *mapping,
			  struct image *stand_in)
{
	struct blob blob = mapping->inode ? fetch_mapped_file(holder->viewpoint, holder->tid, mapping) :
					    fetch_vdso(holder, mapping);
	bool opened = blob.bytes;
	struct elf_file *file = elf_file_create(blob);

	/* A library's code follows its header, unlike a runtime's heap of code. */
	if (!file && !opened && (mapping->offset || !is_shared_memory(mapping)))
		file = elf_file_create_from_memory(fetch_from_memory(holder->maps, holder->tid, mapping));
	if (!file && (opened || is_shared_memory(mapping)))
		return catalog->jit;
	if (!file && stand_in)
		return stand_in;

	struct image *image = add_image(catalog, holder->viewpoint, mapping->path, file);

	image->copied = file && !opened;
	image->copied_bias = image->copied ? catalog_bias(image, mapping) : 0;
	return image;
}

/* Holding a file keeps its inode from being used again.  Without one, a different path betrays that. */
static bool is_current(const struct image *image, const struct mapping *mapping)
{
	if (image->file && !image->copied)
		return !elf_file_was_overwritten(image->file);
	return !image->jit && !image->unloaded && strcmp(image->path, mapping->path) == 0;
}

struct image *catalog_find(struct catalog *catalog, const struct holder *holder,
			   const struct mapping *mapping)
{
	struct identity identity = { mapping->device, mapping->inode ?: holder->maps->word_size };

	if (!mapping->inode && strcmp(mapping->path, "[vdso]") != 0)
		return catalog->jit;

	struct entry *entry = table_put(&catalog->by_identity, &identity, NULL);

	if (entry->image == catalog->jit && is_shared_memory(mapping))
		return catalog->jit;
	if (entry->image && !is_current(entry->image, mapping))
		*entry = (struct entry){ .identity = identity };
	if (!entry->image || (!entry->image->file && entry->attempts++ < MAX_ATTEMPTS))
		entry->image = load(catalog, holder, mapping, entry->image);
	return entry->image;
}
