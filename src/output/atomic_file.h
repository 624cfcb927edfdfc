/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A file that wprof writes.  A regular file is made beside its place and renamed into it, so an older
 * one survives any failure.  A device or a FIFO is written as it is, and a symbolic link stays one.
 *
 *	file = outfile_open(path, error);		before the run
 *	out = outfile_begin(file, error);		after it
 *	write to out
 *	outfile_close(file, error);
 *	outfile_destroy(file);
 */
#pragma once

#include <stdio.h>

#include "base/error.h"

/*
 * Checks that the path can be written, and changes nothing.  As `>` does, it waits for a FIFO's reader.
 * "-" is standard output.
 */
struct outfile *outfile_open(const char *path, struct error *error);

/* For standard output or standard error, whose own descriptor stays open. */
struct outfile *outfile_open_standard(int fd, struct error *error);

bool outfile_is_terminal(const struct outfile *file);

/* The stream to write to: the same one if it is called again. */
FILE *outfile_begin(struct outfile *file, struct error *error);

/* Makes all that has been written so far appear under the file's name.  Writing can go on. */
bool outfile_publish(struct outfile *file, struct error *error);

/* Publishes for the last time. */
bool outfile_close(struct outfile *file, struct error *error);

/* Throws away a file that was never published.  Accepts NULL. */
void outfile_destroy(struct outfile *file);
