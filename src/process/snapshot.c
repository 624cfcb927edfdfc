/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "process/snapshot.h"

#include <string.h>

#include "base/alloc.h"

/* Follows the bytes of each piece. */
struct piece_trailer {
	uint64_t address;
	uint32_t size, previous_end;
};

static size_t room_for(const struct snapshot *snapshot, size_t size)
{
	if (snapshot->region_count == SNAPSHOT_MAX_REGIONS)
		return 0;
	return MIN(size, SNAPSHOT_MAX_BYTES - snapshot->byte_count);
}

static size_t close_region(struct snapshot *snapshot, uint64_t address, size_t size)
{
	if (size) {
		snapshot->regions[snapshot->region_count++] =
			(struct snapshot_region){ address, (uint32_t)size, (uint32_t)snapshot->byte_count };
		snapshot->byte_count += size;
	}
	return size;
}

size_t snapshot_copy(struct snapshot *snapshot, uint64_t address, size_t size)
{
	size = room_for(snapshot, size);
	if (!size)
		return 0;
	size = memory_read(snapshot->tid, address, snapshot->bytes + snapshot->byte_count, size);
	return close_region(snapshot, address, size);
}

void snapshot_copy_pieces(struct snapshot *snapshot, struct scatter_read *reads, size_t count)
{
	size_t fitting = 0;

	for (size_t i = 0; i < count; i++)
		reads[i].done = false;
	for (; fitting < count; fitting++) {
		size_t room = SNAPSHOT_MAX_BYTES - snapshot->byte_count;

		if (room < sizeof(struct piece_trailer) ||
		    reads[fitting].size > room - sizeof(struct piece_trailer))
			break;
		reads[fitting].buffer = snapshot->bytes + snapshot->byte_count;
		snapshot->byte_count += reads[fitting].size + sizeof(struct piece_trailer);
	}
	memory_read_scattered(snapshot->tid, reads, fitting);
	for (size_t i = 0; i < fitting; i++) {
		struct piece_trailer trailer = { reads[i].address, (uint32_t)reads[i].size,
						 snapshot->pieces_end };
		unsigned char *end =
			mempcpy((char *)reads[i].buffer + reads[i].size, &trailer, sizeof(trailer));

		if (reads[i].done)
			snapshot->pieces_end = (uint32_t)(end - snapshot->bytes);
	}
}

const void *snapshot_peek_pieces(const struct snapshot *snapshot, uint64_t address, size_t size)
{
	struct piece_trailer trailer;

	for (uint32_t end = snapshot->pieces_end; end; end = trailer.previous_end) {
		const unsigned char *at = snapshot->bytes + end - sizeof(trailer);

		memcpy(&trailer, at, sizeof(trailer));

		uint64_t skip = address - trailer.address;

		if (skip < trailer.size && size <= trailer.size - skip)
			return at - trailer.size + skip;
	}
	return snapshot_peek(snapshot, address, size);
}

void *snapshot_extend(struct snapshot *snapshot, uint64_t address, size_t size)
{
	void *bytes = snapshot->bytes + snapshot->byte_count;

	close_region(snapshot, address, size);
	return bytes;
}

size_t snapshot_add(struct snapshot *snapshot, uint64_t address, const void *bytes, size_t size)
{
	size = room_for(snapshot, size);
	memcpy(snapshot->bytes + snapshot->byte_count, bytes, size);
	return close_region(snapshot, address, size);
}

void snapshot_attach(struct snapshot *snapshot, const void *type, const void *value, size_t size)
{
	if (snapshot->attachment_count == SNAPSHOT_MAX_ATTACHMENTS ||
	    size > SNAPSHOT_MAX_BYTES - snapshot->byte_count)
		return;
	snapshot->attachments[snapshot->attachment_count++] =
		(struct snapshot_attachment){ type, (uint32_t)snapshot->byte_count };
	memcpy(snapshot->bytes + snapshot->byte_count, value, size);
	snapshot->byte_count += size;
}

const void *snapshot_attachment(const struct snapshot *snapshot, const void *type)
{
	for (unsigned i = 0; i < snapshot->attachment_count; i++)
		if (snapshot->attachments[i].type == type)
			return snapshot->bytes + snapshot->attachments[i].offset;
	return NULL;
}

const void *snapshot_peek(const struct snapshot *snapshot, uint64_t address, size_t size)
{
	for (unsigned i = 0; i < snapshot->region_count; i++) {
		const struct snapshot_region *region = &snapshot->regions[i];
		uint64_t skip = address - region->address;

		if (skip < region->size && size <= region->size - skip)
			return snapshot->bytes + region->offset + skip;
	}
	return NULL;
}

bool snapshot_word(const struct snapshot *snapshot, uint64_t address, uint64_t *word)
{
	const void *bytes = snapshot_peek(snapshot, address, snapshot->arch->word_size);
	uint32_t narrow;

	if (!bytes)
		return false;
	if (snapshot->arch->word_size == sizeof(*word)) {
		memcpy(word, bytes, sizeof(*word));
	} else {
		memcpy(&narrow, bytes, sizeof(narrow));
		*word = narrow;
	}
	return true;
}

struct snapshot *snapshot_clone(const struct snapshot *snapshot)
{
	struct snapshot *clone = xmalloc(sizeof(*clone) + snapshot->byte_count);

	*clone = *snapshot;
	clone->bytes = memcpy(clone + 1, snapshot->bytes, snapshot->byte_count);
	maps_hold(clone->maps);
	return clone;
}

void snapshot_destroy(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	maps_release(snapshot->maps);
	free(snapshot);
}
