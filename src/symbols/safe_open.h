/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Getting files whose names or contents a target controls.  Only regular files
 * are ever opened, and no call waits for long.  A failure gives an empty blob.
 */
#pragma once

#include <sys/stat.h>

#include "symbols/mapped_file.h"
#include "symbols/fs_context.h"
#include "process/maps.h"

/* The very file that a mapping shows, whatever has become of its name. */
struct blob fetch_mapped_file(const struct viewpoint *viewpoint, pid_t tid, const struct mapping *mapping);

/* An absolute path from a viewpoint, or any path as wprof itself if that is NULL.  `status` may be NULL. */
struct blob fetch_path(const struct viewpoint *viewpoint, const char *path, struct stat *status);

/* For a file that cannot be opened: what the process has of it in memory, at the file's offsets. */
struct blob fetch_from_memory(const struct maps *maps, pid_t tid, const struct mapping *mapping);
