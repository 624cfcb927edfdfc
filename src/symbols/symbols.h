/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Names for addresses.  An image is one body of code: an ELF file, the vdso, or all generated code.  A file
 * is loaded once however many processes map it.  Nothing here locks: use it from one thread.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbols;
struct image;
struct name_table;

struct symbols_options {
	const char *const *debug_dirs; /* searched besides the usual places; must outlive the symbols */
	size_t debug_dir_count;
	bool debuginfod;
	bool c_library_lines; /* read the C library's DWARF, which dominates a short run's cost */
	/* Called for each new image.  Returns its name table, or NULL if it has none.  May be NULL. */
	struct name_table *(*open_name_table)(const struct image *image);
	/* Reports a download in progress, or its end if `message` is NULL.  May be NULL. */
	void (*progress)(void *context, const char *message);
	/* Polled during a download, which is abandoned if this returns true.  May be NULL. */
	bool (*cancelled)(void *context);
	void *context;
};

enum source_origin {
	SOURCE_NATIVE,
	SOURCE_RUNTIME, /* code that a runtime generates for itself, such as a stub */
	SOURCE_JIT,	/* a function of a language that compiles at run time, compiled yet or not: "_[j]" */
	SOURCE_PYTHON,	/* "_[py]" */
};

/* One function at an address.  The strings last until the next call that names anything. */
struct source_frame {
	const char *function; /* demangled; "[libfoo.so+0x1a20]" if there is no symbol */
	const char *file;     /* the full path, or NULL */
	unsigned line;	      /* or 0 */
	bool inlined;	      /* into the next frame */
	enum source_origin origin;
};

struct image_range {
	uint64_t start, end;
};

struct symbols *symbols_create(const struct symbols_options *options);
void symbols_destroy(struct symbols *symbols);

/* The one image that stands for all generated code. */
struct image *symbols_generated_image(struct symbols *symbols);

/*
 * The functions at an address of an image, innermost first: at least one, at most
 * `limit`.  The answer for one image and address never changes, so callers may keep it.
 */
size_t symbols_describe(struct symbols *symbols, struct image *image, uint64_t address,
			struct source_frame *frames, size_t limit);

/* Whether symbols_called_name may have an answer for a frame at this address. */
bool symbols_depend_on_caller(struct image *image, uint64_t address);

/*
 * The name that a frame's caller called, where that is better than the frame's own; or NULL.  Many functions
 * of the C library, such as "memcpy", only jump to another that is private or has no name.  The call also
 * tells merged functions apart (icf.h).
 */
const char *symbols_called_name(struct symbols *symbols, struct image *image, uint64_t address,
				struct image *caller, uint64_t call_address);

/* The function that holds an address, by its symbol or its CFI; or zeros.  It may take in padding. */
struct image_range symbols_function_at(struct image *image, uint64_t address);

/* Reports how to get missing names: a line for each of the few files that lacked the most, or for `all`. */
void symbols_list_missing(struct symbols *symbols, bool all, void (*tell)(void *context, const char *line),
			  void *context);
