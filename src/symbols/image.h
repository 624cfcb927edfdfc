/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * An image as symbols/ and unwind/ see it.  Its addresses are those that the ELF
 * file was linked at.  Bytes and strings last as long as the image.  They come
 * from the target, and turn to zeros if the file is cut short meanwhile.
 */
#pragma once

#include "arch/arch.h"
#include "base/array.h"
#include "symbols/symbols.h"

/* The part of a segment or section that has bytes in the file. */
struct image_span {
	uint64_t address;
	const unsigned char *bytes;
	size_t size;
};

struct image_segment {
	struct image_span span;
	uint64_t offset; /* in the file */
	uint64_t memory_size;
	bool writable, executable;
};

struct image {
	char *path;
	char *build_id;
	bool main_program;

	const struct arch *arch;	      /* NULL if there is no file to read */
	uint64_t entry;			      /* or 0 */
	ARRAY(struct image_segment) segments; /* those that are loaded */

	struct go_table *go; /* NULL unless the image holds Go code */
	struct jit *jit;     /* NULL unless it is a process's generated code */

	/* Each of the rest belongs to the file that is named after it. */
	struct elf_file *file;
	struct debug_files *debug;
	struct symtab *functions, *variables;
	struct source *source;
	struct cfi *cfi;
	bool lacked_names;
};

/* From an address to the end of its segment's bytes.  The size is 0 if there are none. */
struct image_span image_span_at(const struct image *image, uint64_t address);

/* The `size` bytes at an address, perhaps unaligned, or NULL. */
const void *image_bytes(const struct image *image, uint64_t address, size_t size);

/* A section of the image's own file.  The size is 0 if it is missing. */
struct image_span image_section(const struct image *image, const char *name);

/* The address of a function or variable, or 0.  It searches the whole symbol table. */
uint64_t image_symbol_address(struct image *image, const char *name);
