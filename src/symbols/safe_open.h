/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Getting files whose names or contents a target controls.  Only regular files
 * are ever opened, and no call waits for long.  A failure gives an empty blob.
 */
#pragma once

#include <sys/stat.h>

#include "process/maps.h"
#include "symbols/fs_context.h"
#include "symbols/mapped_file.h"

/* The very file that a mapping shows, whatever has become of its name. */
struct mapped_file safe_open_mapped_file(const struct fs_context *fs_context, pid_t tid,
					 const struct mapping *mapping);

/* An absolute path from a fs_context, or any path as wprof itself if that is NULL.  `status` may be NULL. */
struct mapped_file safe_open_path(const struct fs_context *fs_context, const char *path, struct stat *status);

/* For a file that cannot be opened: what the process has of it in memory, at the file's offsets. */
struct mapped_file safe_open_from_memory(const struct maps *maps, pid_t tid, const struct mapping *mapping);
