/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Where the functions that .eh_frame describes begin, which holds for stripped code
 * too.  This is the table of .eh_frame_hdr, or one like it where the linker left none.
 */
#pragma once

#include "symbols/image.h"

struct fde_index_entry {
	int32_t start, fde; /* both from the index's base */
};

struct fde_index {
	uint64_t base;
	const struct fde_index_entry *entries; /* in ascending order */
	size_t count;
	ARRAY(struct fde_index_entry) built;
};

/* Never NULL, but perhaps empty. */
const struct fde_index *fde_index_of(struct image *image);

/* Accepts NULL. */
void fde_index_destroy(struct fde_index *index);

/* From the last start at or before an address to the next one; or zeros. */
struct image_range fde_index_find(struct image *image, uint64_t address);
