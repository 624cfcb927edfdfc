/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A file that wprof writes.  A regular file is written under a temporary name and then renamed, so an older
 * one survives any failure.  A device or a FIFO is written as it is, and a symbolic link stays one.
 *
 *	file = atomic_file_open(path, error);		before the run
 *	out = atomic_file_begin(file, error);		after it
 *	write to out
 *	atomic_file_close(file, error);
 *	atomic_file_destroy(file);
 */
#pragma once

#include <stdio.h>

#include "base/error.h"

/*
 * Checks that the path can be written, and changes nothing.  As `>` does, it waits for a FIFO's reader.
 * "-" is standard output.
 */
struct atomic_file *atomic_file_open(const char *path, struct error *error);

/* For standard output or standard error, whose own descriptor stays open. */
struct atomic_file *atomic_file_open_standard(int fd, struct error *error);

bool atomic_file_is_terminal(const struct atomic_file *file);
bool atomic_file_was_published(const struct atomic_file *file);

/* After a failure: whether the file is a pipe or a socket that nobody reads any more. */
bool atomic_file_lost_its_reader(const struct atomic_file *file);

/* The stream to write to: the same one if it is called again. */
FILE *atomic_file_begin(struct atomic_file *file, struct error *error);

/* Makes all that has been written so far appear under the file's name.  Writing can go on. */
bool atomic_file_publish(struct atomic_file *file, struct error *error);

/* Publishes for the last time. */
bool atomic_file_close(struct atomic_file *file, struct error *error);

/* Throws away a file that was never published.  Accepts NULL. */
void atomic_file_destroy(struct atomic_file *file);
