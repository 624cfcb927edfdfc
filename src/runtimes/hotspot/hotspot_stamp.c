/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "runtimes/hotspot/hotspot_stamp.h"

#include "base/alloc.h"
#include "base/array.h"

enum { MAX_GAP_BYTES = 512 };

typedef ARRAY(struct scatter_read) read_list;

struct hotspot_reader hotspot_stamp_begin(struct hotspot_stamp *stamp, const struct hotspot_checker *checker)
{
	struct hotspot_reader stamping = checker->reader;

	*stamp = (struct hotspot_stamp){ .used = -1 };
	stamping.stamp = stamp;
	return stamping;
}

static uint64_t add_to_hash(uint64_t hash, const void *bytes, size_t size)
{
	return hash * 31 + hash_bytes(bytes, size);
}

void hotspot_stamp_add(struct hotspot_stamp *stamp, uint64_t address, const void *bytes, size_t size)
{
	if (stamp->count == HOTSPOT_STAMP_RANGES) {
		stamp->broken = true;
		return;
	}
	stamp->ranges[stamp->count++] = (struct hotspot_stamp_range){ address, (uint32_t)size };
	stamp->hash = add_to_hash(stamp->hash, bytes, size);
}

/* A range of a read costs as much as copying some kilobytes, so those that are close are joined. */
static bool follows_closely(const struct hotspot_stamp *stamp, unsigned i)
{
	const struct hotspot_stamp_range *range = &stamp->ranges[i];

	return i && range->address - (range[-1].address + range[-1].size) < MAX_GAP_BYTES;
}

static void plan_reads(const struct hotspot_stamp *stamp, read_list *reads)
{
	for (unsigned i = 0; i < stamp->count; i++) {
		const struct hotspot_stamp_range *range = &stamp->ranges[i];

		if (!follows_closely(stamp, i))
			array_push(reads, (struct scatter_read){ .address = range->address });
		array_last(reads)->size = range->address + range->size - array_last(reads)->address;
	}
}

/* `next` is the first of the stamp's reads.  Returns the first of the next stamp's. */
static const struct scatter_read *compare(struct hotspot_stamp *stamp, const struct scatter_read *next)
{
	uint64_t hash = 0;

	for (unsigned i = 0; i < stamp->count; i++) {
		const struct hotspot_stamp_range *range = &stamp->ranges[i];
		const struct scatter_read *read = follows_closely(stamp, i) ? next - 1 : next++;

		if (read->done)
			hash = add_to_hash(hash, (char *)read->buffer + (range->address - read->address),
					   range->size);
		stamp->broken |= !read->done;
	}
	stamp->broken |= hash != stamp->hash;
	return next;
}

void hotspot_stamp_check_all(struct hotspot_stamp **stamps, size_t count,
			     const struct hotspot_checker *checker)
{
	read_list reads = { 0 };
	size_t due = 0, total = 0;
	uint32_t now;

	for (size_t i = 0; i < count; i++) {
		if (stamps[i]->walk == checker->walk || stamps[i]->broken)
			continue;
		stamps[i]->walk = checker->walk;
		plan_reads(stamps[i], &reads);
		stamps[due++] = stamps[i];
	}
	if (!reads.count)
		return;
	array_each(read, &reads)
		total += read->size;

	AUTO_FREE char *bytes = xmalloc(total + 1);

	array_each(read, &reads)
		read->buffer = bytes + (total -= read->size);
	array_push(&reads, (struct scatter_read){ checker->reader.vm->collections, &now, sizeof(now) });
	checker->reader.read_scattered(&checker->reader, reads.items, reads.count);

	/* If even the count cannot be read, the process has gone or is stuck.  Then nothing has changed. */
	const struct scatter_read *next = reads.items;

	for (size_t i = 0; i < due && array_last(&reads)->done; i++) {
		next = compare(stamps[i], next);
		stamps[i]->checked = now;
	}
	array_deinit(&reads);
}

bool hotspot_stamp_check(struct hotspot_stamp *stamp, const struct hotspot_checker *checker)
{
	struct hotspot_stamp *list[] = { stamp };

	hotspot_stamp_check_all(list, COUNT_OF(list), checker);
	return !stamp->broken;
}

bool hotspot_stamp_end(struct hotspot_stamp *stamp, const struct hotspot_checker *checker, bool replaces)
{
	bool is_whole = hotspot_stamp_check(stamp, checker);

	stamp->replaced = replaces ? stamp->checked : 0;
	return is_whole;
}

/* What was in use at one sample was still there at the next, unless a collection began in between. */
bool hotspot_stamp_holds(struct hotspot_stamp *stamp, const struct hotspot_checker *checker)
{
	if (!hotspot_stamp_check(stamp, checker))
		return checker->sampled.last <= stamp->used && stamp->checked > stamp->used;
	if (checker->sampled.first != HOTSPOT_UNKNOWN_GC_RANGE.first)
		stamp->used = checker->sampled.first;
	return true;
}
