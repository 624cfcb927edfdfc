/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Just enough of the Protocol Buffers encoding to write a message.  A zeroed message is empty. */
#pragma once

#include <stdint.h>

#include "base/array.h"

typedef ARRAY(uint8_t) protobuf;

/* A bare number, for the content of a packed field. */
void protobuf_add_varint(protobuf *message, uint64_t value);

/* A zero is left out, since it is a field's default. */
void protobuf_add_number(protobuf *message, unsigned field, uint64_t value);

void protobuf_add_text(protobuf *message, unsigned field, const char *text);

/* Moves `inner`, a message or a packed field, into `message`, and leaves it empty for reuse. */
void protobuf_nest(protobuf *message, unsigned field, protobuf *inner);
