/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Go's own table of functions, the pclntab.  The runtime needs it, so no
 * stripping removes it, and it has names, lines, inlined calls and frame sizes.
 */
#pragma once

#include "runtimes/go/go_module.h"

/* What wprof cannot do for an image, from the least loss to the greatest. */
enum go_support_level {
	GO_COMPLETE,
	GO_LACKS_INLINES,
	GO_LACKS_RUNTIME, /* its threads and goroutines cannot be read */
	GO_LACKS_TABLE,	  /* the table is of an unknown format, and holds no function */
};

struct go_table {
	struct go_module module;
	uint64_t trees; /* the base of the inlining trees, or 0 */
	enum go_support_level support_level;
	bool plugin; /* it has its own copy of the runtime's code, but shares the program's threads */
};

enum go_function_flags {
	GO_TOP_FRAME = 1 << 0, /* it has no caller */
	GO_WRITES_SP = 1 << 1, /* in ways that its frame size does not follow */
	GO_ASSEMBLY = 1 << 2,
};

struct go_function {
	const char *name; /* an ABI wrapper has the name of what it wraps */
	uint64_t entry, end;
	unsigned flags;
	struct image_span record;
};

/* NULL if the image holds no Go code.  The image must outlast the table. */
struct go_table *go_table_create(const struct image *image);

/* The same for an image that is known to hold Go code. */
struct go_table *go_table_parse(const struct image *image, struct image_span relocations);

/* Accepts NULL. */
void go_table_destroy(struct go_table *table);

/* The function with an index below module.function_count.  False if it is not Go's, or is corrupt. */
bool go_table_function(const struct go_table *table, uint32_t index, struct go_function *function);

/* The Go function at an address.  C code can lie between two of them. */
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);
bool go_table_owns(const struct go_table *table, uint64_t address);

/* Searches all the functions. */
bool go_table_find_name(const struct go_table *table, const char *name, struct go_function *function);

/* The distance from SP to the return address before the instruction at `address` runs, or -1. */
int32_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
			    uint64_t address);

/* As symbols_describe, but 0 for an address that is not Go's.  The strings last as long as the image. */
size_t go_table_describe(const struct go_table *table, uint64_t address, struct source_frame *frames,
			 size_t limit);

/* A sentence that tells the user of the shortfall, or NULL if there is none.  The caller frees it. */
char *go_table_note(const struct go_table *table);
