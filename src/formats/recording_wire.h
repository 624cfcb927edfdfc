/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the writer and the reader of recordings agree on: the blocks, records and numbers of wprof(5). */
#pragma once

#include "formats/infile.h"
#include "profile/schema.h"

#define RECORDING_MAGIC "\x89wprof\r\n\x1a\n"

enum {
	RECORDING_MAGIC_SIZE = sizeof(RECORDING_MAGIC) - 1,
	RECORDING_HEADER_SIZE = RECORDING_MAGIC_SIZE + 2, /* and the version */
	RECORDING_VERSION = 1,
	RECORDING_MAX_BLOCK_BYTES = 16 << 20,
	RECORDING_MAX_STRING_BYTES = 1 << 20,
	RECORDING_MAX_NUMBERS = 64, /* a record's further numbers are ignored */
};

/* Records of kinds below RECORD_SPAN define interned entries: see enum entry_kind. */
enum record_kind {
	RECORD_SPAN = 16,
	RECORD_STATUS,
	RECORD_SUMMARY,
	RECORD_NOTE,
	RECORD_DEADLOCKS,
	RECORD_DEADLOCK_MEMBER,
	RECORD_END,
	RECORD_LABELS,
	RECORD_WAKE_EVENT,
	RECORD_KINDS
};

typedef ARRAY(unsigned char) recording_bytes;

struct record {
	uint64_t kind;
	const unsigned char *body;
	size_t size;
};

void recording_put_header(recording_bytes *out);
void recording_put_bytes(recording_bytes *out, unsigned kind, const void *body, size_t size);
void recording_put_numbers(recording_bytes *out, unsigned kind, const uint64_t *numbers, size_t count);

/* Packs records into a block. */
void recording_put_block(recording_bytes *out, const unsigned char *records, size_t size);

enum block_result { BLOCK_READ, BLOCK_CUT, BLOCK_DAMAGED, BLOCK_UNREADABLE };

/* Unpacks the next block, and skips it if that works.  For a damaged one, `error` has the bare cause. */
enum block_result recording_get_block(struct infile *file, recording_bytes *records, struct error *error);

/* Both return false for bytes that are malformed.  Numbers that a record lacks are 0. */
bool recording_get_record(const unsigned char **at, const unsigned char *end, struct record *record);
bool recording_get_numbers(const struct record *record, uint64_t numbers[RECORDING_MAX_NUMBERS]);

/*
 * A span is stored as its differences from what the earlier spans predict, which for a sleeping thread are
 * nearly all 0.  A zeroed history is empty.
 */
struct span_history {
	struct span last;
	ARRAY(struct span) by_thread;
};

enum { RECORDING_SPAN_NUMBERS = 8 };

void recording_encode_span(struct span_history *history, const struct span *span,
			   uint64_t numbers[RECORDING_SPAN_NUMBERS]);

/* False if the span's thread is not below `thread_count`.  The rest is unchecked. */
bool recording_decode_span(struct span_history *history, const uint64_t numbers[RECORDING_SPAN_NUMBERS],
			   size_t thread_count, struct span *span);
