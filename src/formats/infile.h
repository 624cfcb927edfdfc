/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The bytes of a file that wprof reads: from a path or a pipe, and unpacked if they are gzip. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* "-" is standard input. */
struct infile *infile_open(const char *path, struct error *error);

/* Takes over the descriptor. */
struct infile *infile_create(int fd, const char *name);

/* Accepts NULL. */
void infile_destroy(struct infile *file);

/* The file's name, for messages. */
const char *infile_name(const struct infile *file);

/* The number of bytes skipped so far. */
uint64_t infile_offset(const struct infile *file);

/*
 * The next bytes, which last until the next call: `*count` of them, and at least `wanted` unless the
 * file ends first.  NULL if it cannot be read.
 */
const char *infile_peek(struct infile *file, size_t wanted, size_t *count, struct error *error);

/* From this call, before the first skip, up to infile_rewind, the bytes that are skipped stay in memory. */
void infile_hold(struct infile *file);
void infile_rewind(struct infile *file);

/* Moves past bytes that have been peeked at. */
void infile_skip(struct infile *file, size_t count);
