/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * One thread's registers and stack at one moment: all that unwinding needs.  The sampler thread fills it
 * while the thread is stopped or blocked, and the collector thread reads it later.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "arch/arch.h"
#include "process/maps.h"
#include "process/memory.h"

enum { SNAPSHOT_MAX_REGIONS = 12, SNAPSHOT_MAX_ATTACHMENTS = 4, SNAPSHOT_MAX_BYTES = 8 << 20 };

enum snapshot_origin {
	SNAPSHOT_BLOCKED,     /* read through /proc: only SP, PC and a system call's arguments */
	SNAPSHOT_INTERRUPTED, /* stopped through ptrace: every register */
	SNAPSHOT_PERF, /* every register, and one region that the kernel copied; the thread has run on */
};

/* What would complete a truncated stack, or the thread's next one. */
enum retry_hint {
	RETRY_NONE,
	RETRY_MEMORY,	 /* copy again: the unwinder now knows which memory was missing */
	RETRY_MAPS,	 /* read the maps again: a return address lay outside them */
	RETRY_REGISTERS, /* the last resort: interrupt the thread to get all its registers */
	RETRY_INTERRUPT, /* a perf event's copy was too little: prefer interrupts from now on */
};

/* What a language runtime says about interrupting one of its running threads now.  From STOP_SAFE on, each is
 * less safe. */
enum stop_advice {
	STOP_NEEDLESS,	 /* it has no use for a stop: a perf event gives the whole stack */
	STOP_SAFE,	 /* the thread is moving through a script, and so is in no long system call */
	STOP_IF_STEADY,	 /* it may be in a function that is not meant to block, so it must not have slept
			    lately */
	STOP_IF_TRUSTED, /* the thread may be in one, so the sampler decides: see sampler/behaviour.h */
	STOP_UNSAFE,	 /* it may be in one of which nothing is known, so any trust in it does not count */
};

struct snapshot_region {
	uint64_t address;
	uint32_t size, offset; /* in the snapshot's bytes */
};

/* Data that a language runtime stores with a snapshot, and that is no copy of the target's memory. */
struct snapshot_attachment {
	const void *type; /* the address of any static object, which tells runtimes' data apart */
	uint32_t offset;  /* in the snapshot's bytes */
};

struct snapshot {
	pid_t pid, tid;
	enum snapshot_origin origin;
	const struct arch *arch;
	struct registers registers;
	struct syscall syscall; /* the system call that the thread was in, if any; PC is then just after it */
	struct maps *maps;	/* as they were at the time; never NULL */

	struct snapshot_region regions[SNAPSHOT_MAX_REGIONS];
	struct snapshot_attachment attachments[SNAPSHOT_MAX_ATTACHMENTS];
	unsigned region_count, attachment_count;
	uint32_t pieces_end;  /* in the bytes: the end of the last piece, or 0 */
	unsigned char *bytes; /* room for SNAPSHOT_MAX_BYTES while it is being filled */
	size_t byte_count;
	bool during_stop; /* the thread stays stopped while the snapshot is being filled */
	bool falls_short; /* a perf event's copy is known to lack what a stopped thread's would hold */
};

/*
 * While the snapshot is being filled: copies target memory into a new region, as
 * far as it can be read and fits, and returns how many bytes that was.  Each call
 * costs a system call, for which a running thread stays stopped.
 */
size_t snapshot_copy(struct snapshot *snapshot, uint64_t address, size_t size);

/*
 * Copies many small ranges in one system call, in order, and takes no region for them.  Sets the `done` of
 * each, and its `buffer` to the copy, which may be unaligned.
 */
void snapshot_copy_pieces(struct snapshot *snapshot, struct scatter_read *reads, size_t count);

/* As snapshot_peek, but searches the pieces first, from the newest. */
const void *snapshot_peek_pieces(const struct snapshot *snapshot, uint64_t address, size_t size);

/* Whether the thread's memory is still as it was when its registers were read, as the snapshot is filled. */
static inline bool snapshot_is_still(const struct snapshot *snapshot)
{
	return snapshot->origin != SNAPSHOT_PERF;
}

/* Adds a region for the caller to fill, which must fit.  Returns its bytes. */
void *snapshot_extend(struct snapshot *snapshot, uint64_t address, size_t size);

/* As snapshot_copy, from bytes that are already at hand. */
size_t snapshot_add(struct snapshot *snapshot, uint64_t address, const void *bytes, size_t size);

/* Stores a copy of `value`, unless there is no room.  A type has one size. */
void snapshot_attach(struct snapshot *snapshot, const void *type, const void *value, size_t size);

/* The bytes that were attached with this type, perhaps unaligned, or NULL. */
const void *snapshot_attachment(const struct snapshot *snapshot, const void *type);

/* The copy of `size` bytes at `address`, perhaps unaligned, or NULL if no one region holds them all. */
const void *snapshot_peek(const struct snapshot *snapshot, uint64_t address, size_t size);

/* One word of the snapshot's ABI. */
bool snapshot_word(const struct snapshot *snapshot, uint64_t address, uint64_t *word);

/* A copy that takes only the memory that it needs, and holds a reference to the maps. */
struct snapshot *snapshot_clone(const struct snapshot *snapshot);

/* For clones.  Accepts NULL. */
void snapshot_destroy(struct snapshot *snapshot);
