/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * One body of code, usually an ELF file.  Its addresses are those that the ELF file was linked at.
 * Its bytes and strings last while an address space uses it.  They come from the target, and turn to zeros
 * if the file is truncated meanwhile.
 */
#pragma once

#include "arch/code.h"
#include "base/array.h"
#include "symbols/safe_open.h"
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

/*
 * A table of functions that a language's compiler puts in an image, such as Go's pclntab.  It is asked
 * before the ELF symbols and DWARF.  A runtime makes this the first member of one heap block, which the
 * image frees.
 */
struct name_table {
	/* As symbols_describe, but returns 0 for an address that the table does not cover. */
	size_t (*describe)(const struct name_table *table, uint64_t address, struct source_frame *frames,
			   size_t limit);
	/* A sentence on what wprof could not do for this image, or NULL.  The caller frees it. */
	char *(*note)(const struct name_table *table);
};

/* An answer of exports_find. */
struct known_export {
	const char *name;
	uint64_t address;
	uint32_t size;
	bool found;
};

/* The image of a frame is valid until the next unwind.  Its pointer is not reused before unwinder_forget. */
struct image {
	char *path;	      /* as the target names it */
	const char *build_id; /* in hex, or "" */
	bool main_program;
	bool c_library;	     /* or its loader */
	bool script_runtime; /* an interpreter or a virtual machine; its runtime sets this in begin_walk */
	bool generated; /* the placeholder for all code made at run time; its addresses are the process's */

	struct elf_file *file;		      /* NULL if there is none to read; addresses are then offsets */
	const struct arch *arch;	      /* NULL without a file */
	uint64_t entry;			      /* or 0 */
	ARRAY(struct image_segment) segments; /* those that are loaded */
	struct file_version version;	      /* of a file that was opened */
	bool linked_by_gold;
	bool copied;		       /* from the memory of a process */
	uint64_t copied_bias;	       /* its bias in that process */
	struct name_table *name_table; /* or NULL */

	unsigned users;	   /* how many mappings of live processes have been resolved to it */
	uint64_t last_use; /* image_cache.last_version when a user last left */
	bool unloaded;
	bool had_name_table; /* a runtime's own cache may have it as a key, so it is never freed */

	const struct symbols_options *options;
	struct fs_context fs_context;		 /* of the first process that mapped it */
	uint64_t frame_count;			 /* in all stacks */
	uint64_t described_count, unnamed_count; /* addresses described, and how many had no name */

	/* Each of these is made at its first use, by the file that is named after its type. */
	struct debug_files *debug;
	struct symtab *functions, *variables;
	struct plt *plt;
	struct source *source;
	struct cfi *cfi;
	struct fde_index *fde_index;
	ARRAY(struct known_export) exports;
};

struct code_location {
	struct image *image; /* NULL: there is no code here */
	uint64_t bias;	     /* an address in the process, less the same in the image */
};

/* For image_cache.  Takes over the file, which may be NULL.  One for another CPU counts as none. */
struct image *image_create(const struct symbols_options *options, const struct fs_context *fs_context,
			   const char *path, struct elf_file *file);

/* The last part of the path. */
const char *image_name(const struct image *image);

/* From an address to the end of its segment's bytes.  The size is 0 if there are none. */
struct image_span image_span_at(const struct image *image, uint64_t address);

/* The whole executable segment that holds an address.  The size is 0 if there is none. */
struct code image_code_at(const struct image *image, uint64_t address);

/* The `size` bytes at an address, perhaps unaligned, or NULL. */
const void *image_bytes(const struct image *image, uint64_t address, size_t size);

/* A section of the image's own file.  The size is 0 if it is missing. */
struct image_span image_section(const struct image *image, const char *name);
