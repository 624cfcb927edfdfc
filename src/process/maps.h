/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A process's mappings at one moment.  A struct maps never changes once parsed
 * and is shared by counting references, so any thread may read it, also after
 * the process has gone.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#include "arch/arch.h"
#include "base/array.h"
#include "base/strings.h"

struct mapping {
	uint64_t start, end, offset;
	uint64_t device, inode; /* the device as makedev gives it; both 0 without a file */
	const char *path;	/* in the target's view; "[vdso]" and the like; "" if anonymous */
	bool readable, writable, executable;
	bool deleted; /* " (deleted)" was cut from the path */
};

struct maps {
	ARRAY(struct mapping) mappings; /* in ascending order, without overlaps */
	uint64_t code_hash;		/* equal in maps that have the same executable mappings */
	const struct arch *arch;	/* the program's ABI: arch_compat if nothing is mapped above 4 GiB */
	struct strings paths;
	atomic_uint references;
};

/* From the text of a maps file.  Skips lines that make no sense.  The caller has the one reference. */
struct maps *maps_parse(const char *text);

/* NULL if the thread has gone or has no memory.  May block: see guard.h. */
struct maps *maps_read(pid_t pid, pid_t tid);

/* Both accept NULL. */
struct maps *maps_hold(struct maps *maps);
void maps_release(struct maps *maps);

/* The mapping that holds the address, or NULL. */
const struct mapping *maps_find(const struct maps *maps, uint64_t address);

/* For two mappings of one struct maps.  Device and inode alone are not enough on overlayfs and btrfs. */
static inline bool maps_same_file(const struct mapping *a, const struct mapping *b)
{
	return a->inode == b->inode && a->device == b->device && strcmp(a->path, b->path) == 0;
}
