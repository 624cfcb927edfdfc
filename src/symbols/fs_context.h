/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A target's view of the file system: its root directory and its credentials.  A path that a target
 * chose is opened only in this context, so that the target cannot borrow wprof's privileges.
 */
#pragma once

#include "base/array.h"
#include "process/task.h"

struct credentials {
	uint64_t capabilities;
	uid_t uid;
	gid_t gid;
	size_t group_count;
	gid_t groups[TASK_MAX_GROUPS];
};

struct root {
	uint64_t device, inode, mount_namespace;
	char *prefix; /* what /proc/PID/maps puts before the paths of a chrooted process, or "" */
	int fd;	      /* -1 once it has been closed to make room for newer roots */
};

struct fs_context {
	struct root *root; /* NULL: wprof's own */
	struct credentials credentials;
};

/* The roots of the containers seen.  The latest few stay open, for use after their processes exit. */
struct roots {
	ARRAY(struct root *) known; /* the most recently used is last */
};

void roots_deinit(struct roots *roots);

/* Reads a thread's root and credentials.  If it has exited, the root is kept, with no privileges. */
void fs_context_update(struct fs_context *fs_context, struct roots *roots, pid_t pid, pid_t tid);

/* Turns a path from /proc/PID/maps into the path that the target sees from inside its root. */
const char *fs_context_inner_path(const struct fs_context *fs_context, const char *path);

/*
 * Like timeout_run(), but with the context's credentials, or with wprof's if `fs_context` is NULL.
 * `run` gets a descriptor of the root, or AT_FDCWD for wprof's own.  It is not called if the
 * root is closed or the credentials cannot be assumed.
 */
bool fs_context_run(const struct fs_context *fs_context, void (*run)(void *job, int root_fd),
		    void (*discard)(void *job), void *job);
