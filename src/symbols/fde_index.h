/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The start addresses of the functions that have an FDE (frame description entry) in .eh_frame, which
 * stripping keeps.  The index is the table of .eh_frame_hdr, or is built if the linker wrote none.
 */
#pragma once

#include "symbols/image.h"

struct fde_index_entry {
	int32_t start, fde; /* offsets from the index's base: of the function, and of its FDE */
};

struct fde_index {
	uint64_t base;
	const struct fde_index_entry *entries; /* in ascending order */
	size_t count;
	ARRAY(struct fde_index_entry) built;
};

/* The image's index, made at the first call.  It may be empty, but is never NULL. */
const struct fde_index *fde_index_of(struct image *image);

/* Accepts NULL. */
void fde_index_destroy(struct fde_index *index);

/* The range from the last function start at or before `address` to the next start; zeros if none. */
struct image_range fde_index_find(struct image *image, uint64_t address);
