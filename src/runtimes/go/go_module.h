/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Where the Go linker put things in an image: the header of the function table,
 * and what the runtime's `moduledata` says.  Both are found by their contents,
 * since stripping takes their symbols and some links give them no section.
 */
#pragma once

#include "symbols/image.h"

enum go_format {
	GO_FORMAT_1_18, /* and 1.19 */
	GO_FORMAT_1_20, /* and later */
};

/* How many words of moduledata may be the base of the inlining trees.  Its index differs between releases. */
enum { GO_TREE_BASES = 8 };

struct go_module {
	const struct image *image;
	struct image_span relocations; /* RELA entries, for pointers that are not in the file's bytes */
	uint64_t slide;		       /* what was added to its pointers, if the image was read from memory */
	unsigned word_size;
	enum go_format format;

	uint32_t function_count;
	struct image_span names, units, files, values, functions; /* the parts of the function table */

	uint64_t text, text_end;
	uint64_t bss, bss_end;
	uint64_t types;
	uint64_t tree_bases[GO_TREE_BASES];
};

/* False if the image has no table of a known format. */
bool go_module_find(struct go_module *module, const struct image *image, struct image_span relocations);

/* Reads words as the loader would leave them.  Pointers among them then need go_module_pointer. */
bool go_module_words(const struct go_module *module, uint64_t address, uint64_t *words, size_t count);

static inline uint64_t go_module_pointer(const struct go_module *module, uint64_t word)
{
	return word - module->slide;
}

/* The little-endian number of `size` bytes at an offset of a span, or 0 if it lies outside. */
uint64_t go_number(struct image_span span, uint64_t offset, size_t size);

/* The release that built the image, such as "go1.19.8", or "" if it does not say. */
void go_module_version(const struct image *image, char *buffer, size_t size);
