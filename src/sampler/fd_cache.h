/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Proc files that are read again and again.  Opening one costs several times what
 * reading does, so they stay open while there are descriptors to spare.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct fd_cache {
	long spare; /* descriptors that may still be kept open; lower it to set some aside */
};

/* A zeroed one is closed. */
struct cached_fd {
	int fd;
	bool open;
};

/* Raises wprof's own limit on descriptors.  Quickest before the process has a second thread. */
void fd_cache_init(struct fd_cache *files);

/* False if the file cannot be opened, or there is no descriptor to spare. */
bool fd_cache_open(struct fd_cache *files, struct cached_fd *file, pid_t pid, pid_t tid, const char *name);

/* Like proc_read, through `file` if that is open or can be kept open. */
ssize_t fd_cache_read(struct fd_cache *files, struct cached_fd *file, pid_t pid, pid_t tid, const char *name,
		      char *buffer, size_t size);

void fd_cache_close(struct fd_cache *files, struct cached_fd *file);
