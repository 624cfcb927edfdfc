/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Opening and reading the files of /proc.  With a `tid` of 0 a file is the
 * process's, else that thread's.  Failure leaves errno set.  Every call that can
 * block on the target is guarded: see guard.h.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

typedef ARRAY(pid_t) pid_list;

/* Opens a file read-only and close-on-exec.  -1 on failure. */
int proc_open(pid_t pid, pid_t tid, const char *name);

/* Reads the start of an open file afresh, and adds a NUL.  Returns the length, or -1. */
ssize_t proc_reread(int fd, pid_t tid, char *buffer, size_t size);

/* As pread, for a file whose reads need the target's memory lock. */
ssize_t proc_read_locked(int fd, pid_t tid, void *buffer, size_t size, uint64_t offset);

/* Opens, reads as proc_reread does, and closes. */
ssize_t proc_read(pid_t pid, pid_t tid, const char *name, char *buffer, size_t size);

/* Reads a whole file, up to 64 MiB, and adds a NUL.  The caller frees it.  NULL on failure. */
char *proc_read_all(pid_t pid, pid_t tid, const char *name);

/* Reads a symbolic link, and adds a NUL. */
bool proc_read_link(pid_t pid, pid_t tid, const char *name, char *buffer, size_t size);

/* Appends the numbers among an open directory's names, after the first `skip` of its entries. */
bool proc_list_ids(int directory_fd, size_t skip, pid_list *ids);

/* Appends every process that /proc shows. */
bool proc_list_processes(pid_list *pids);
