/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/maps.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "base/alloc.h"
#include "process/proc.h"

/* Parses a number that ends in `separator`, and steps over both. */
static bool take_number(const char **at, int base, char separator, uint64_t *number)
{
	char *end;

	if (**at < '0')
		return false;
	*number = strtoull(*at, &end, base);
	if (end == *at || *end != separator)
		return false;
	*at = end + 1;
	return true;
}

/* START-END rwxp OFFSET MAJOR:MINOR INODE PATH */
static bool parse_line(struct maps *maps, const char *at, const char *end, struct mapping *mapping)
{
	static const char deleted[] = " (deleted)";
	const size_t deleted_length = sizeof(deleted) - 1;
	uint64_t major, minor;

	if (!take_number(&at, 16, '-', &mapping->start) || !take_number(&at, 16, ' ', &mapping->end) ||
	    end - at < 5)
		return false;
	mapping->readable = at[0] == 'r';
	mapping->writable = at[1] == 'w';
	mapping->executable = at[2] == 'x';
	at += 5;
	if (!take_number(&at, 16, ' ', &mapping->offset) || !take_number(&at, 16, ':', &major) ||
	    !take_number(&at, 16, ' ', &minor) || !take_number(&at, 10, ' ', &mapping->inode))
		return false;
	mapping->device = makedev((unsigned)major, (unsigned)minor);

	at += strspn(at, " ");
	size_t length = (size_t)(end - at);

	mapping->deleted =
		length > deleted_length && memcmp(end - deleted_length, deleted, deleted_length) == 0;
	if (mapping->deleted)
		length -= deleted_length;
	mapping->path =
		length ? strings_text(&maps->paths, strings_intern_bytes(&maps->paths, at, length)) : "";
	return mapping->start < mapping->end;
}

static void add_mapping(struct maps *maps, const struct mapping *mapping)
{
	/* The file is read in pieces, so a mapping that changed meanwhile can overlap the one before. */
	if (maps->mappings.count && mapping->start < array_last(&maps->mappings)->end)
		return;
	array_push(&maps->mappings, *mapping);
	if (mapping->executable) {
		uint64_t identity[] = { maps->code_hash,
					mapping->start,
					mapping->end,
					mapping->offset,
					mapping->device,
					mapping->inode,
					hash_bytes(mapping->path, strlen(mapping->path)) };

		maps->code_hash = hash_bytes(identity, sizeof(identity));
	}
	if (mapping->start > UINT32_MAX)
		maps->arch = arch_native();
}

struct maps *maps_parse(const char *text)
{
	struct maps *maps = xcalloc(1, sizeof(*maps));

	strings_init(&maps->paths);
	maps->references = 1;
	maps->arch = arch_compat() ?: arch_native();
	while (*text) {
		const char *end = strchrnul(text, '\n');
		struct mapping mapping;

		if (parse_line(maps, text, end, &mapping))
			add_mapping(maps, &mapping);
		text = *end ? end + 1 : end;
	}
	return maps;
}

struct maps *maps_read(pid_t pid, pid_t tid)
{
	AUTO_FREE char *text = proc_read_all(pid, tid, "maps");

	return text && *text ? maps_parse(text) : NULL;
}

struct maps *maps_hold(struct maps *maps)
{
	if (maps)
		atomic_fetch_add(&maps->references, 1);
	return maps;
}

void maps_release(struct maps *maps)
{
	if (!maps || atomic_fetch_sub(&maps->references, 1) > 1)
		return;
	array_deinit(&maps->mappings);
	strings_deinit(&maps->paths);
	free(maps);
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
	const struct mapping *items = maps->mappings.items;
	size_t next = BISECT(i, maps->mappings.count, items[i].start <= address);

	return next && address < items[next - 1].end ? &items[next - 1] : NULL;
}
