/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Takes apart a message in the Protocol Buffers encoding, which may be malformed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct proto_bytes {
	const unsigned char *at, *end;
};

struct proto_field {
	uint64_t number;
	unsigned wire_type;
	uint64_t value;		  /* of a varint; else 0 */
	struct proto_bytes bytes; /* a string, a message or packed varints; of one varint, its own encoding */
};

/* These step over what they read.  At malformed bytes they return false, as at the end, and stay there. */
bool proto_next_varint(struct proto_bytes *bytes, uint64_t *value);
bool proto_next_field(struct proto_bytes *message, struct proto_field *field);

/* Fills `values` with the varint fields that have those indexes as numbers.  False if it is malformed. */
bool proto_get_varints(struct proto_bytes message, uint64_t *values, unsigned count);
