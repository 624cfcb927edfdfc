/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Proc files that are read again and again.  Opening one costs several times what
 * reading does, so they stay open while there are descriptors to spare.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct files {
	long spare; /* descriptors that may still be kept open */
};

/* Zeroed, it is closed. */
struct kept_file {
	int fd;
	bool open;
};

/* Raises wprof's own limit on descriptors.  Quickest before the process has a second thread. */
void files_init(struct files *files);

/* As proc_read. */
ssize_t files_read(struct files *files, struct kept_file *file, pid_t pid, pid_t tid, const char *name,
		   char *buffer, size_t size);

void files_close(struct files *files, struct kept_file *file);
