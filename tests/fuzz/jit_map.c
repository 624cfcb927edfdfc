/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A JIT map that grows in a few steps, and is then rewritten with its own second half. */
#include <assert.h>
#include <string.h>

#include "base/macros.h"
#include "runtimes/perfmap/jit_map.h"

enum { STEPS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_function(const struct jit_map *map, const struct jit_function *function)
{
	const uint64_t addresses[] = { function->start, function->end - 1 };

	for (size_t i = 0; i < COUNT_OF(addresses); i++) {
		const struct jit_function *found = jit_map_find(map, addresses[i]);

		assert(found && found->line >= function->line);
		assert(found->start <= addresses[i] && addresses[i] < found->end);
	}
	assert(*strings_text(&map->names, function->name));
	assert(!strchr(strings_text(&map->names, function->name), '\n'));
}

static void update(struct jit_map *map, const uint8_t *text, size_t size)
{
	jit_map_update(map, (const char *)text, size);
	assert(map->offset <= size);
	array_each(function, &map->sorted) {
		assert(function == map->sorted.items || function[-1].end <= function->start);
		check_function(map, function);
	}
	array_each(function, &map->recent)
		check_function(map, function);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct jit_map map;

	jit_map_init(&map);
	for (size_t step = 1; step <= STEPS; step++)
		update(&map, data, size * step / STEPS);
	update(&map, data + size / 2, size - size / 2);
	jit_map_deinit(&map);
	return 0;
}
