/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Every image of a run, by the identity of its file, so that each is loaded once while in use. */
#pragma once

#include "base/table.h"
#include "process/maps.h"
#include "symbols/image.h"

struct image_cache {
	struct symbols_options options;
	ARRAY(struct image *) images, loaded;
	struct table by_identity;
	struct roots roots;

	uint64_t freed_frame_count; /* of the images that have been freed */
	struct image *generated;    /* for executable memory that is no ELF file */
	uint64_t last_version;	    /* the last number that any address space took as its version */
};

/* A process that maps a file. */
struct mapping_owner {
	const struct maps *maps;
	const struct fs_context *fs_context;
	pid_t pid, tid;
};

void image_cache_init(struct image_cache *cache, const struct symbols_options *options);
void image_cache_deinit(struct image_cache *cache);

/* Frees the images that have no file and no user.  No cache may have one of them as a key. */
void image_cache_free_dead(struct image_cache *cache);

struct image_cache *image_cache_of(struct symbols *symbols);

/* Where the code of an executable mapping is from.  If its file cannot be had, the image has none. */
struct code_location image_cache_locate(struct image_cache *cache, const struct mapping_owner *owner,
					const struct mapping *mapping);
