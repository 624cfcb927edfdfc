/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/perfmap/jit_map.h"

#include <ctype.h>
#include <string.h>

#include "base/macros.h"
#include "symbols/sorted.h"

enum { MAX_RECENT = 128, MAX_LINE_BYTES = 1024, MAX_FILE_BYTES = 256 << 20, MAX_LINES = 4 << 20 };

void jit_map_init(struct jit_map *map)
{
	*map = (struct jit_map){ 0 };
	strings_init(&map->names);
}

void jit_map_deinit(struct jit_map *map)
{
	array_deinit(&map->sorted);
	array_deinit(&map->recent);
	strings_deinit(&map->names);
}

static bool take_hex(char **at, uint64_t *number)
{
	if (!isxdigit((unsigned char)**at))
		return false;
	*number = strtoull(*at, at, 16);

	size_t blanks = strspn(*at, " \t");

	*at += blanks;
	return blanks;
}

static void add_line(struct jit_map *map, const char *text, size_t length)
{
	char line[MAX_LINE_BYTES], *at = line;
	uint64_t start, size;

	length = MIN(length, sizeof(line) - 1);
	memcpy(line, text, length);
	line[length] = '\0';
	if (take_hex(&at, &start) && take_hex(&at, &size) && start + size > start && *at)
		array_push(&map->recent,
			   (struct jit_function){ start, start + size, strings_intern(&map->names, at),
						  map->line_count++ });
}

/* Moves the recent functions among the sorted ones, and of any two that overlap keeps the later. */
static void merge(struct jit_map *map)
{
	size_t kept = 0;

	array_each(function, &map->recent)
		array_push(&map->sorted, *function);
	map->recent.count = 0;
	sorted_sort(&map->sorted);
	array_each(function, &map->sorted) {
		struct jit_function *last = kept ? &map->sorted.items[kept - 1] : NULL;

		if (!last || last->end <= function->start)
			map->sorted.items[kept++] = *function;
		else if (last->line < function->line)
			*last = *function;
	}
	map->sorted.count = kept;
}

bool jit_map_update(struct jit_map *map, const char *text, size_t size)
{
	size_t tail_size = MIN(map->offset, sizeof(map->tail));
	const char *end;

	size = MIN(size, MAX_FILE_BYTES);
	if (size < map->offset || memcmp(map->tail, text + map->offset - tail_size, tail_size) != 0) {
		jit_map_deinit(map);
		jit_map_init(map);
	}
	bool from_start = !map->offset;

	while (map->line_count < MAX_LINES && (end = memchr(text + map->offset, '\n', size - map->offset))) {
		add_line(map, text + map->offset, (size_t)(end - text) - map->offset);
		map->offset = (size_t)(end - text) + 1;
	}
	tail_size = MIN(map->offset, sizeof(map->tail));
	memcpy(map->tail, text + map->offset - tail_size, tail_size);
	if (map->recent.count > MAX_RECENT)
		merge(map);
	return from_start;
}

const struct jit_function *jit_map_find(const struct jit_map *map, uint64_t address)
{
	for (size_t i = map->recent.count; i--;) {
		const struct jit_function *function = &map->recent.items[i];

		if (address >= function->start && address < function->end)
			return function;
	}

	size_t count = sorted_count_up_to(&map->sorted, address);

	return count && address < map->sorted.items[count - 1].end ? &map->sorted.items[count - 1] : NULL;
}
