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

enum { VIEWPOINT_MAX_GROUPS = 64 };

struct credentials {
	uint64_t capabilities;
	uid_t uid;
	gid_t gid;
	size_t group_count;
	gid_t groups[VIEWPOINT_MAX_GROUPS];
};

struct root {
	uint64_t device, inode, mount_namespace;
	char *prefix; /* what the maps put before the paths in a chroot, or "" */
	int fd;	      /* -1 once it has made room for others */
};

struct viewpoint {
	struct root *root; /* NULL: wprof's own */
	struct credentials credentials;
};

/* The roots of the containers seen.  The latest few stay open, to outlast their processes. */
struct roots {
	ARRAY(struct root *) known; /* the latest last */
};

void roots_deinit(struct roots *roots);

/*
 * Brings a viewpoint up to date.  If the thread has gone it returns false, and leaves
 * the root as it was and the credentials of nobody.
 */
bool viewpoint_update(struct viewpoint *viewpoint, struct roots *roots, pid_t pid, pid_t tid);

/* A path of the maps as the target would spell it. */
const char *viewpoint_inner_path(const struct viewpoint *viewpoint, const char *path);

/*
 * errand_run with a viewpoint's credentials, or with wprof's if it is NULL.  `run`
 * gets a descriptor of the root, or AT_FDCWD for wprof's own, and is not called if
 * the viewpoint cannot be taken.
 */
bool viewpoint_run(const struct viewpoint *viewpoint, void (*run)(void *job, int root_fd),
		   void (*discard)(void *job), void *job);
