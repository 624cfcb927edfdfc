/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Reads files whose names or contents a target controls.  Only regular files are ever
 * opened, and always under a timeout.  A failure returns an empty mapped_file.
 */
#pragma once

#include <string.h>
#include <sys/stat.h>

#include "process/maps.h"
#include "symbols/fs_context.h"
#include "symbols/mapped_file.h"

/* From stat().  Unlike a mapping's device and inode, this is unique on overlayfs and btrfs too. */
struct file_version {
	uint64_t device, inode, size;
	int64_t modified_ns;
};

static inline bool safe_open_same_version(const struct file_version *a, const struct file_version *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

/*
 * The file behind a mapping, even if it has since been renamed, replaced or deleted.  Sets `version` to the
 * file's.  If `version` had that value already, the file is not read, and the result is empty.
 */
struct mapped_file safe_open_mapped_file(const struct fs_context *fs_context, pid_t tid,
					 const struct mapping *mapping, struct file_version *version);

/* Opens an absolute path in `fs_context`, or any path as wprof if that is NULL.  `status` may be NULL. */
struct mapped_file safe_open_path(const struct fs_context *fs_context, const char *path, struct stat *status);

/* For a file that cannot be opened: copies the parts that the process has mapped, at their file offsets. */
struct mapped_file safe_open_from_memory(const struct maps *maps, pid_t tid, const struct mapping *mapping);
