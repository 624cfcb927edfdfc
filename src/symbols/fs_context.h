/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A target's view of the file system: its root and its credentials.  A path that
 * a target chose is opened only from there, so wprof lends it none of its rights.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

enum { FS_CONTEXT_MAX_GROUPS = 64 };

struct credentials {
	uint64_t capabilities;
	uid_t uid;
	gid_t gid;
	size_t group_count;
	gid_t groups[FS_CONTEXT_MAX_GROUPS];
};

struct root {
	uint64_t device, inode, mount_namespace;
	char *prefix; /* what the maps put before the paths in a chroot, or "" */
	int fd;	      /* -1 once it has made room for others */
};

struct fs_context {
	struct root *root; /* NULL: wprof's own */
	struct credentials credentials;
};

/* The roots of the containers seen.  The latest few stay open, to outlast their processes. */
struct roots {
	ARRAY(struct root *) known; /* the latest last */
};

void roots_deinit(struct roots *roots);

/*
 * Brings a fs_context up to date.  If the thread has gone it returns false, and leaves
 * the root as it was and the credentials of nobody.
 */
bool fs_context_update(struct fs_context *fs_context, struct roots *roots, pid_t pid, pid_t tid);

/* A path of the maps as the target would spell it. */
const char *fs_context_inner_path(const struct fs_context *fs_context, const char *path);

/*
 * timeout_run with a fs_context's credentials, or with wprof's if it is NULL.  `run`
 * gets a descriptor of the root, or AT_FDCWD for wprof's own, and is not called if
 * the fs_context cannot be taken.
 */
bool fs_context_run(const struct fs_context *fs_context, void (*run)(void *job, int root_fd),
		    void (*discard)(void *job), void *job);
