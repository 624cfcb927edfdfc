/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/protobuf.h"

#include <string.h>

enum wire_type { WIRE_VARINT = 0, WIRE_BYTES = 2 };

void protobuf_add_varint(protobuf *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		array_push(message, (uint8_t)(value | 0x80));
	array_push(message, (uint8_t)value);
}

static void add_key(protobuf *message, unsigned field, enum wire_type type)
{
	protobuf_add_varint(message, field << 3 | type);
}

void protobuf_add_number(protobuf *message, unsigned field, uint64_t value)
{
	if (!value)
		return;
	add_key(message, field, WIRE_VARINT);
	protobuf_add_varint(message, value);
}

static void add_bytes(protobuf *message, unsigned field, const void *bytes, size_t size)
{
	add_key(message, field, WIRE_BYTES);
	protobuf_add_varint(message, size);
	if (!size)
		return;
	array_reserve(message, message->count + size);
	memcpy(message->items + message->count, bytes, size);
	message->count += size;
}

void protobuf_add_text(protobuf *message, unsigned field, const char *text)
{
	add_bytes(message, field, text, strlen(text));
}

void protobuf_nest(protobuf *message, unsigned field, protobuf *inner)
{
	add_bytes(message, field, inner->items, inner->count);
	inner->count = 0;
}
