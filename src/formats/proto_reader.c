/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/proto_reader.h"

#include <string.h>

#include "formats/pprof_wire.h"
#include "formats/varint.h"

bool proto_next_varint(struct proto_bytes *bytes, uint64_t *value)
{
	return varint_decode(&bytes->at, bytes->end, value);
}

static bool take_body(struct proto_bytes *rest, struct proto_field *field)
{
	uint64_t size = field->wire_type == WIRE_64_BITS ? 8 : 4;

	field->bytes.at = rest->at;
	switch (field->wire_type) {
	case WIRE_VARINT:
		return proto_next_varint(rest, &field->value);
	case WIRE_BYTES:
		if (!proto_next_varint(rest, &size))
			return false;
		field->bytes.at = rest->at;
		break;
	case WIRE_64_BITS:
	case WIRE_32_BITS:
		break;
	default:
		return false;
	}
	if (size > (uint64_t)(rest->end - rest->at))
		return false;
	rest->at += size;
	return true;
}

bool proto_next_field(struct proto_bytes *message, struct proto_field *field)
{
	struct proto_bytes rest = *message;
	uint64_t key;

	if (!proto_next_varint(&rest, &key))
		return false;
	*field = (struct proto_field){ key >> 3, key & 7 };
	if (!field->number || !take_body(&rest, field))
		return false;
	field->bytes.end = message->at = rest.at;
	return true;
}

bool proto_get_varints(struct proto_bytes message, uint64_t *values, unsigned count)
{
	struct proto_field field;

	memset(values, 0, count * sizeof(*values));
	while (proto_next_field(&message, &field))
		if (field.number < count && field.wire_type == WIRE_VARINT)
			values[field.number] = field.value;
	return message.at == message.end;
}
