/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A file's bytes in memory, with no descriptor held.  They are private, writable
 * and followed by zeros, so every string in them ends.  If the file is cut short
 * its lost part reads as zeros too.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct mapped_file {
	unsigned char *bytes; /* NULL: there is none */
	size_t size;
};

/* So many zeros, which take no memory until they are written. */
struct mapped_file mapped_file_allocate(size_t size);

/* May block for as long as the file system does. */
struct mapped_file mapped_file_from_file(int fd, size_t size);

void mapped_file_release(struct mapped_file *contents);

/* Call it on a thread before that reads a file's blob.  It installs a handler for SIGBUS. */
void mapped_file_survive_truncation(void);
