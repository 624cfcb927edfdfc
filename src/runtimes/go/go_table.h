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
	struct name_table name_table;
	struct go_module module;
	uint64_t trees; /* the base of the inlining trees, or 0 */
	enum go_support_level support_level;
	bool runtime_missed; /* in some process; this is only for the note to the user */
	bool plugin; /* a Go plugin: it has a copy of the runtime's code, but uses the program's threads */
};

enum go_function_flags {
	GO_TOP_FRAME = 1 << 0, /* it has no caller */
	GO_WRITES_SP = 1 << 1, /* it changes SP in ways that its frame size does not show */
	GO_ASSEMBLY = 1 << 2,
};

struct go_function {
	const char *name; /* an ABI wrapper has the name of what it wraps */
	uint64_t entry, end;
	unsigned flags;
	struct image_span record;
};

/* NULL if the image holds no Go code.  The image must outlast the table. */
struct name_table *go_table_open(const struct image *image);

/* The table that go_table_open made for an image, or NULL.  The image may be NULL. */
struct go_table *go_table_of(const struct image *image);

/* Reads the table of an image that is known to hold Go code.  The caller frees it. */
struct go_table *go_table_parse(const struct image *image, struct image_span relocations);

/* The function with an index below module.function_count.  False if it is not Go's, or is corrupt. */
bool go_table_function(const struct go_table *table, uint32_t index, struct go_function *function);

/* The Go function at an address.  C code can lie between two of them. */
bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function);
bool go_table_owns(const struct go_table *table, uint64_t address);

/* Finds a function by name, with a linear search. */
bool go_table_find_name(const struct go_table *table, const char *name, struct go_function *function);

/* The distance from SP to the return address before the instruction at `address` runs, or -1. */
int32_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
			    uint64_t address);
