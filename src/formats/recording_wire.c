/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/recording_wire.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>

#include "formats/varint.h"
#include "profile/memo.h"

/* Little-endian.  The header has its own checksum, or a damaged size would look like a truncated file. */
struct block_header {
	uint32_t packed_size, size, packed_crc, crc;
};

static void append(recording_bytes *out, const void *bytes, size_t size)
{
	array_reserve(out, out->count + size);
	memcpy(out->items + out->count, bytes, size);
	out->count += size;
}

void recording_put_header(recording_bytes *out)
{
	uint16_t version = htole16(RECORDING_VERSION);

	append(out, RECORDING_MAGIC, RECORDING_MAGIC_SIZE);
	append(out, &version, sizeof(version));
}

void recording_put_bytes(recording_bytes *out, unsigned kind, const void *body, size_t size)
{
	unsigned char head[2 * VARINT_MAX_BYTES];

	append(out, head, (size_t)(varint_encode(varint_encode(head, kind), size) - head));
	append(out, body, size);
}

void recording_put_numbers(recording_bytes *out, unsigned kind, const uint64_t *numbers, size_t count)
{
	unsigned char body[RECORDING_MAX_NUMBERS * VARINT_MAX_BYTES], *at = body;

	while (count > 0 && !numbers[count - 1])
		count--;
	for (size_t i = 0; i < count; i++)
		at = varint_encode(at, numbers[i]);
	recording_put_bytes(out, kind, body, (size_t)(at - body));
}

bool recording_get_record(const unsigned char **at, const unsigned char *end, struct record *record)
{
	uint64_t size;

	if (!varint_decode(at, end, &record->kind) || !varint_decode(at, end, &size) ||
	    size > (size_t)(end - *at))
		return false;
	record->body = *at;
	record->size = size;
	*at += size;
	return true;
}

bool recording_get_numbers(const struct record *record, uint64_t numbers[RECORDING_MAX_NUMBERS])
{
	const unsigned char *at = record->body, *end = at + record->size;

	memset(numbers, 0, RECORDING_MAX_NUMBERS * sizeof(*numbers));
	for (size_t i = 0; i < RECORDING_MAX_NUMBERS && at < end; i++)
		if (!varint_decode(&at, end, &numbers[i]))
			return false;
	return true;
}

static uint32_t checksum(const void *bytes, size_t size)
{
	return htole32((uint32_t)crc32_z(0, bytes, size));
}

void recording_put_block(recording_bytes *out, const unsigned char *records, size_t size)
{
	uLongf packed_size = compressBound(size);
	struct block_header header;

	array_reserve(out, out->count + sizeof(header) + packed_size);

	unsigned char *packed = out->items + out->count + sizeof(header);

	/* Given compressBound bytes, compress2 fails only for lack of memory, which is fatal everywhere. */
	if (compress2(packed, &packed_size, records, size, Z_BEST_SPEED) != Z_OK)
		abort();
	header.packed_size = htole32((uint32_t)packed_size);
	header.size = htole32((uint32_t)size);
	header.packed_crc = checksum(packed, packed_size);
	header.crc = checksum(&header, offsetof(struct block_header, crc));
	append(out, &header, sizeof(header));
	out->count += packed_size;
}

static enum block_result damaged(struct error *error, const char *cause)
{
	error_set(error, "%s", cause);
	return BLOCK_DAMAGED;
}

static enum block_result unpack(struct infile *file, const struct block_header *header,
				recording_bytes *records, struct error *error)
{
	size_t count, packed_size = le32toh(header->packed_size);
	uLongf size = le32toh(header->size);
	const char *bytes = infile_peek(file, sizeof(*header) + packed_size, &count, error);

	if (!bytes)
		return BLOCK_UNREADABLE;
	if (count < sizeof(*header) + packed_size)
		return BLOCK_CUT;
	bytes += sizeof(*header);
	if (checksum(bytes, packed_size) != header->packed_crc)
		return damaged(error, "a block has the wrong checksum");
	array_reserve(records, size);
	records->count = size;
	if (uncompress(records->items, &size, (const Bytef *)bytes, packed_size) != Z_OK ||
	    size != records->count)
		return damaged(error, "a block cannot be unpacked");
	infile_skip(file, sizeof(*header) + packed_size);
	return BLOCK_READ;
}

enum block_result recording_get_block(struct infile *file, recording_bytes *records, struct error *error)
{
	struct block_header header;
	size_t count;
	const char *bytes = infile_peek(file, sizeof(header), &count, error);

	if (!bytes)
		return BLOCK_UNREADABLE;
	if (count < sizeof(header))
		return BLOCK_CUT;
	memcpy(&header, bytes, sizeof(header));
	if (checksum(&header, offsetof(struct block_header, crc)) != header.crc)
		return damaged(error, "a block's header has the wrong checksum");
	if (MAX(le32toh(header.packed_size), le32toh(header.size)) > RECORDING_MAX_BLOCK_BYTES)
		return damaged(error, "a block is larger than the limit of 16 MiB");
	return unpack(file, &header, records, error);
}

/* Zigzag encoding: the sign goes in the lowest bit, so that a small difference is a short number. */

static uint64_t difference(int64_t value, uint64_t expected)
{
	uint64_t change = (uint64_t)value - expected;

	return change << 1 ^ -(change >> 63);
}

static int64_t restore(uint64_t number, uint64_t expected)
{
	return (int64_t)(expected + (number >> 1 ^ -(number & 1)));
}

static uint64_t expected_start_us(const struct span *before)
{
	return (uint64_t)before->start_us + (uint64_t)before->length_us;
}

static uint64_t expected_wait_us(const struct span *before, const struct span *span)
{
	return span->same_wait ? (uint64_t)before->wait_us + (uint64_t)span->length_us : 0;
}

void recording_encode_span(struct span_history *history, const struct span *span,
			   uint64_t numbers[RECORDING_SPAN_NUMBERS])
{
	struct span *before = memo_at(&history->by_thread, span->thread);

	numbers[0] = difference(span->thread, history->last.thread);
	numbers[1] = span->same_wait;
	numbers[2] = difference(span->length_us, (uint64_t)history->last.length_us);
	numbers[3] = difference(span->samples, history->last.samples);
	numbers[4] = difference(span->activity, before->activity);
	numbers[5] = difference(span->wait_us, expected_wait_us(before, span));
	numbers[6] = difference(span->start_us, expected_start_us(before));
	numbers[7] = difference(span->weight_us, (uint64_t)span->length_us);
	history->last = *before = *span;
}

bool recording_decode_span(struct span_history *history, const uint64_t numbers[RECORDING_SPAN_NUMBERS],
			   size_t thread_count, struct span *span)
{
	span->thread = (thread_id)restore(numbers[0], history->last.thread);
	if (span->thread >= thread_count)
		return false;

	struct span *before = memo_at(&history->by_thread, span->thread);

	span->same_wait = numbers[1] & 1;
	span->length_us = restore(numbers[2], (uint64_t)history->last.length_us);
	span->samples = (uint32_t)restore(numbers[3], history->last.samples);
	span->activity = (activity_id)restore(numbers[4], before->activity);
	span->wait_us = restore(numbers[5], expected_wait_us(before, span));
	span->start_us = restore(numbers[6], expected_start_us(before));
	span->weight_us = restore(numbers[7], (uint64_t)span->length_us);
	history->last = *before = *span;
	return true;
}
