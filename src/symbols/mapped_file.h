/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A file's bytes in memory, with no descriptor kept open.  They are private, writable and followed
 * by zeros, so every string in them is terminated.  If the file is truncated later, the
 * missing part reads as zeros too.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct mapped_file {
	unsigned char *bytes; /* NULL if the file could not be read */
	size_t size;
};

/* A buffer of `size` zeros, which take no memory until they are written. */
struct mapped_file mapped_file_allocate(size_t size);

/* Maps the file, or copies it if it is small and remote.  Blocks if its file system hangs. */
struct mapped_file mapped_file_from_file(int fd, size_t size);

void mapped_file_release(struct mapped_file *contents);

/* Each thread calls this before it reads a mapped file.  It installs and unblocks a SIGBUS handler. */
void mapped_file_survive_truncation(void);
