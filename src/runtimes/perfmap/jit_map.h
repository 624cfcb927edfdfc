/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The names of a process's generated code, from the lines "START SIZE NAME" that its
 * runtime writes to /tmp/perf-PID.map.  A later line replaces those that it overlaps.
 */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/strings.h"

enum { JIT_MAP_TAIL_BYTES = 64 };

struct jit_function {
	uint64_t start, end;
	string_id name;
	uint32_t line;
};

struct jit_map {
	ARRAY(struct jit_function) sorted, recent;
	struct strings names;
	uint32_t line_count;
	size_t offset;		       /* how much of the file has been taken in */
	char tail[JIT_MAP_TAIL_BYTES]; /* the last bytes of that part, which show a rewrite */
};

void jit_map_init(struct jit_map *map);
void jit_map_deinit(struct jit_map *map);

/*
 * Takes the whole file, and reads the complete lines that are new.  True if it read from the start,
 * as it does when the file has been rewritten: the ids of earlier names are then void.
 */
bool jit_map_update(struct jit_map *map, const char *text, size_t size);

/* The function that holds an address, or NULL.  It lasts until the next update. */
const struct jit_function *jit_map_find(const struct jit_map *map, uint64_t address);
