/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The bytes of a file that wprof reads: from a path or a pipe, and unpacked if they are gzip. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* The most that all times and counts in a file may add up to.  A double holds it exactly. */
#define SOURCE_MOST_US (INT64_C(1) << 53)

/* "-" is standard input. */
struct source *source_open(const char *path, struct error *error);

/* Takes over the descriptor. */
struct source *source_create(int fd, const char *name);

/* Accepts NULL. */
void source_destroy(struct source *source);

/* For messages. */
const char *source_name(const struct source *source);

/* The number of bytes skipped so far. */
uint64_t source_offset(const struct source *source);

/*
 * The next bytes, which last until the next call: `*count` of them, and at least `wanted` unless the
 * file ends first.  NULL if it cannot be read.
 */
const char *source_peek(struct source *source, size_t wanted, size_t *count, struct error *error);

/* Moves past bytes that have been peeked at. */
void source_skip(struct source *source, size_t count);
