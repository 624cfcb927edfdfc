/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "symbols/image_cache.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/text.h"
#include "process/stuck.h"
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

enum { MAX_MOVED_PIECES = 4 }; /* the mappings into which code may be split when it is moved */

struct file_identity {
	uint64_t device, inode; /* for the vdso, 0 and the size of a word */
	uint64_t path_hash;	/* these two are set only where device and inode may be shared */
	const struct root *root;
};

struct image_cache_entry {
	struct file_identity identity;
	struct image *image;
	unsigned attempts;
	pid_t pid; /* the last process in which the file was looked up */
};

/* Frees the file and all that was read from it.  The struct is kept, as caches may have it as a key. */
static void unload(struct image *image)
{
	bool had_name_table = image->name_table;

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
	array_deinit(&image->exports);
	*image = (struct image){ .path = image->path,
				 .build_id = "",
				 .unloaded = true,
				 .had_name_table = had_name_table,
				 .frame_count = image->frame_count };
}

static void destroy(struct image *image)
{
	unload(image);
	free(image->path);
	free(image);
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
	array_each(image, &cache->images)
		destroy(*image);
	array_deinit(&cache->images);
	array_deinit(&cache->loaded);
	table_deinit(&cache->by_identity);
	roots_deinit(&cache->roots);
}

static bool is_dead(const struct image_cache *cache, const struct image *image)
{
	return !image->file && !image->users && !image->had_name_table && image != cache->generated;
}

void image_cache_free_dead(struct image_cache *cache)
{
	size_t left = 0;

	for (uint32_t i = cache->by_identity.count; i-- > 0;) {
		struct image_cache_entry entry =
			*(struct image_cache_entry *)table_at(&cache->by_identity, i);

		if (is_dead(cache, entry.image))
			table_remove(&cache->by_identity, &entry.identity);
	}
	array_each(image, &cache->images) {
		if (!is_dead(cache, *image)) {
			cache->images.items[left++] = *image;
			continue;
		}
		cache->freed_frame_count += (*image)->frame_count;
		destroy(*image);
	}
	cache->images.count = left;
}

static bool is_mapped_by(const struct image_segment *segment, const struct mapping *mapping)
{
	return segment->offset < mapping->offset + (mapping->end - mapping->start) &&
	       mapping->offset < segment->offset + segment->span.size;
}

static uint64_t bias_by(const struct image_segment *segment, const struct mapping *mapping)
{
	return mapping->start - mapping->offset + (segment ? segment->offset - segment->span.address : 0);
}

static uint64_t code_bias(const struct image *image, const struct mapping *mapping)
{
	const struct image_segment *found = NULL;

	/* lld lets segments share a page of the file. */
	array_each(segment, &image->segments) {
		if (is_mapped_by(segment, mapping) && (!found || (segment->executable && !found->executable)))
			found = segment;
	}
	return bias_by(found, mapping);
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
		if (text_starts_with(mapping->path, prefixes[i]))
			return true;
	}
	return false;
}

static bool was_opened(const struct image *image)
{
	return image && image->file && !image->copied;
}

/* The image of a file that is known by another path or in another container, or NULL. */
static struct image *find_version(const struct image_cache *cache, const struct file_version *version)
{
	array_each(image, &cache->loaded) {
		if (was_opened(*image) && safe_open_same_version(&(*image)->version, version) &&
		    !elf_file_was_overwritten((*image)->file))
			return *image;
	}
	return NULL;
}

/* `cached` is the mapping's image so far, or NULL.  It is the result if nothing better is found. */
static struct image *load(struct image_cache *cache, const struct mapping_owner *owner,
			  const struct mapping *mapping, struct image *cached)
{
	struct file_version version = cached ? cached->version : (struct file_version){ 0 };
	struct mapped_file contents =
		mapping->inode ? safe_open_mapped_file(owner->fs_context, owner->tid, mapping, &version) :
				 fetch_vdso(owner, mapping);
	struct image *known = contents.bytes && version.size ? find_version(cache, &version) : NULL;

	if (known || (!contents.bytes && was_opened(cached))) {
		mapped_file_release(&contents);
		return known ?: cached;
	}

	bool opened = contents.bytes;
	struct elf_file *file = elf_file_create(contents);

	/* Fall back on the target's memory, but shared memory at offset 0 is generated code. */
	if (!file && !opened && (mapping->offset || !is_shared_memory(mapping)))
		file = elf_file_create_from_memory(safe_open_from_memory(owner->maps, owner->tid, mapping));
	if (!file && (opened || is_shared_memory(mapping)))
		return cache->generated;
	if (!file && cached)
		return cached;

	struct image *image = add_image(cache, owner->fs_context, mapping->path, file);

	image->copied = file && !opened;
	image->copied_bias = image->copied ? code_bias(image, mapping) : 0;
	if (opened)
		image->version = version;
	return image;
}

/*
 * Whether a cached image is still the mapping's.  An open file's inode cannot be reused.  Without an open
 * file, reuse shows as a different path.
 */
static bool is_current(const struct image *image, const struct mapping *mapping)
{
	if (was_opened(image))
		return !elf_file_was_overwritten(image->file);
	return !image->generated && !image->unloaded && strcmp(image->path, mapping->path) == 0;
}

/*
 * Whether other files may have the mapping's device and inode, as those in an overlay's other layers or in
 * btrfs's other subvolumes do.  Such file systems have no device of their own.
 */
static bool has_shared_identity(const struct mapping *mapping)
{
	return mapping->inode && !major(mapping->device) && !is_shared_memory(mapping);
}

static struct file_identity identity_of(const struct mapping_owner *owner, const struct mapping *mapping)
{
	if (has_shared_identity(mapping))
		return (struct file_identity){ mapping->device, mapping->inode,
					       hash_bytes(mapping->path, strlen(mapping->path)),
					       owner->fs_context->root };
	return (struct file_identity){ mapping->device, mapping->inode ?: owner->maps->arch->word_size };
}

/* A new snapshot of a file system can bring another file with the same identity, and even the same path. */
static bool needs_loading(struct image_cache_entry *entry, const struct mapping_owner *owner,
			  const struct mapping *mapping)
{
	if (!entry->image || !entry->image->file)
		return !entry->image || entry->attempts++ < MAX_ATTEMPTS;
	return was_opened(entry->image) && has_shared_identity(mapping) && entry->pid != owner->pid &&
	       !stuck_lately(getpid(), STUCK_OPEN_FILES);
}

static struct image *find(struct image_cache *cache, const struct mapping_owner *owner,
			  const struct mapping *mapping)
{
	if (!mapping->inode && strcmp(mapping->path, "[vdso]") != 0)
		return cache->generated;

	struct file_identity identity = identity_of(owner, mapping);
	struct image_cache_entry *entry = table_put(&cache->by_identity, &identity, NULL);

	if (entry->image == cache->generated && is_shared_memory(mapping))
		return cache->generated;
	if (entry->image && !is_current(entry->image, mapping))
		*entry = (struct image_cache_entry){ .identity = identity };
	if (needs_loading(entry, owner, mapping))
		entry->image = load(cache, owner, mapping, entry->image);
	entry->pid = owner->pid;
	return entry->image;
}

/* The first mapping of a file after this one, if it is close and is not that file's beginning; or NULL. */
static const struct mapping *find_rest_of_file(const struct maps *maps, const struct mapping *mapping)
{
	for (int i = 0; i < MAX_MOVED_PIECES && mapping != array_last(&maps->mappings); i++) {
		mapping++;
		if (mapping->inode && !is_shared_memory(mapping))
			return mapping->offset ? mapping : NULL;
	}
	return NULL;
}

/*
 * To put its code on huge pages, a program replaces it by a copy in memory.  The later parts of the file stay
 * mapped, and show where the code belongs.  The image is NULL if the mapping is no such copy.
 */
static struct code_location locate_moved_code(struct image_cache *cache, const struct mapping_owner *owner,
					      const struct mapping *mapping)
{
	const struct mapping *rest = find_rest_of_file(owner->maps, mapping);
	const struct image_segment *code = NULL;

	if (!rest)
		return (struct code_location){ 0 };

	struct image *image = find(cache, owner, rest);

	array_each(segment, &image->segments) {
		code = segment->executable ? segment : code;
		if (!code || segment->executable != rest->executable || !is_mapped_by(segment, rest))
			continue;

		uint64_t bias = bias_by(segment, rest), start = code->span.address + bias;

		if (start < mapping->end && mapping->start < start + code->span.size)
			return (struct code_location){ image, bias };
		break;
	}
	return (struct code_location){ 0 };
}

struct code_location image_cache_locate(struct image_cache *cache, const struct mapping_owner *owner,
					const struct mapping *mapping)
{
	struct image *image = find(cache, owner, mapping);
	struct code_location moved = { 0 };

	if (!image->file)
		moved = locate_moved_code(cache, owner, mapping);
	if (moved.image)
		return moved;
	return (struct code_location){ image, image->generated ? 0 : code_bias(image, mapping) };
}
