/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/image_cache.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/macros.h"
#include "symbols/cfi.h"
#include "symbols/debug_files.h"
#include "symbols/elf_file.h"
#include "symbols/fde_index.h"
#include "symbols/plt.h"
#include "symbols/safe_open.h"
#include "symbols/source.h"
#include "symbols/symtab.h"

/* A file may be out of reach only because its process has gone, so later processes try again. */
enum { MAX_ATTEMPTS = 16 };

/* An unused image holds memory and keeps a deleted file on disk, and a build runs thousands of programs. */
enum { MAX_UNUSED_IMAGES = 128 };

struct file_identity {
	uint64_t device, inode; /* for the vdso, 0 and the size of a word */
};

struct image_cache_entry {
	struct file_identity identity;
	struct image *image;
	unsigned attempts;
};

/* Frees the file and all that was read from it.  The struct is kept, so that its pointer is not reused. */
static void unload(struct image *image)
{
	free(image->name_table);
	fde_index_destroy(image->fde_index);
	cfi_destroy(image->cfi);
	plt_destroy(image->plt);
	source_destroy(image->source);
	symtab_destroy(image->functions);
	symtab_destroy(image->variables);
	elf_file_destroy(image->file);
	debug_files_destroy(image->debug);
	array_deinit(&image->segments);
	*image = (struct image){
		.path = image->path, .build_id = "", .unloaded = true, .frame_count = image->frame_count
	};
}

static void unload_oldest(struct image_cache *cache)
{
	struct image **oldest = NULL;
	size_t unused = 0;

	array_each(image, &cache->loaded) {
		if ((*image)->users)
			continue;
		unused++;
		if (!oldest || (*image)->last_use < (*oldest)->last_use)
			oldest = image;
	}
	if (unused >= MAX_UNUSED_IMAGES) {
		unload(*oldest);
		array_swap_out(&cache->loaded, oldest - cache->loaded.items);
	}
}

static struct image *add_image(struct image_cache *cache, const struct fs_context *fs_context,
			       const char *path, struct elf_file *file)
{
	struct image *image = image_create(&cache->options, fs_context, path, file);

	array_push(&cache->images, image);
	if (image->file) {
		unload_oldest(cache);
		array_push(&cache->loaded, image);
	}
	return image;
}

void image_cache_init(struct image_cache *cache, const struct symbols_options *options)
{
	*cache = (struct image_cache){ .options = *options };
	table_init(&cache->by_identity, sizeof(struct file_identity), sizeof(struct image_cache_entry));
	cache->generated = add_image(cache, NULL, "[jit]", NULL);
	cache->generated->generated = true;
}

void image_cache_deinit(struct image_cache *cache)
{
	array_each(image, &cache->images) {
		unload(*image);
		free((*image)->path);
		free(*image);
	}
	array_deinit(&cache->images);
	array_deinit(&cache->loaded);
	table_deinit(&cache->by_identity);
	roots_deinit(&cache->roots);
}

uint64_t image_cache_bias(const struct image *image, const struct mapping *mapping)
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

/* All programs of one ABI have the same vdso, so wprof reads its own, which outlasts the target. */
static struct mapped_file fetch_vdso(const struct mapping_owner *owner, const struct mapping *mapping)
{
	struct mapping own = { .start = getauxval(AT_SYSINFO_EHDR) };
	struct maps maps = { .mappings = { &own, 1, 1 } };

	if (!own.start || owner->maps->arch != arch_native())
		return safe_open_from_memory(owner->maps, owner->tid, mapping);
	own.end = own.start + (mapping->end - mapping->start);
	return safe_open_from_memory(&maps, getpid(), &own);
}

/* Some JIT compilers map shared memory twice: one mapping to write code, and one to run it. */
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

static struct image *load(struct image_cache *cache, const struct mapping_owner *owner,
			  const struct mapping *mapping, struct image *placeholder)
{
	struct mapped_file contents = mapping->inode ?
					      safe_open_mapped_file(owner->fs_context, owner->tid, mapping) :
					      fetch_vdso(owner, mapping);
	bool opened = contents.bytes;
	struct elf_file *file = elf_file_create(contents);

	/* Fall back on the target's memory, but shared memory at offset 0 is generated code. */
	if (!file && !opened && (mapping->offset || !is_shared_memory(mapping)))
		file = elf_file_create_from_memory(safe_open_from_memory(owner->maps, owner->tid, mapping));
	if (!file && (opened || is_shared_memory(mapping)))
		return cache->generated;
	if (!file && placeholder)
		return placeholder;

	struct image *image = add_image(cache, owner->fs_context, mapping->path, file);

	image->copied = file && !opened;
	image->copied_bias = image->copied ? image_cache_bias(image, mapping) : 0;
	return image;
}

/*
 * Whether a cached image is still the mapping's.  An open file's inode cannot be reused.  Without an open
 * file, reuse shows as a different path.
 */
static bool is_current(const struct image *image, const struct mapping *mapping)
{
	if (image->file && !image->copied)
		return !elf_file_was_overwritten(image->file);
	return !image->generated && !image->unloaded && strcmp(image->path, mapping->path) == 0;
}

struct image *image_cache_find(struct image_cache *cache, const struct mapping_owner *owner,
			       const struct mapping *mapping)
{
	struct file_identity identity = { mapping->device, mapping->inode ?: owner->maps->arch->word_size };

	if (!mapping->inode && strcmp(mapping->path, "[vdso]") != 0)
		return cache->generated;

	struct image_cache_entry *entry = table_put(&cache->by_identity, &identity, NULL);

	if (entry->image == cache->generated && is_shared_memory(mapping))
		return cache->generated;
	if (entry->image && !is_current(entry->image, mapping))
		*entry = (struct image_cache_entry){ .identity = identity };
	if (!entry->image || (!entry->image->file && entry->attempts++ < MAX_ATTEMPTS))
		entry->image = load(cache, owner, mapping, entry->image);
	return entry->image;
}
