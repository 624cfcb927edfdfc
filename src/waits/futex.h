/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What a futex belongs to.  The kernel knows only a word, so the rest is told from
 * two witnesses: the memory around the word, held against the C library's layouts,
 * and the functions that made the call.  Either may be silent.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "arch/arch.h"

enum futex_kind {
	FUTEX_KIND_PLAIN,
	FUTEX_KIND_MUTEX,
	FUTEX_KIND_RWLOCK,
	FUTEX_KIND_STDIO,
	FUTEX_KIND_JOIN,
	FUTEX_KIND_CONDVAR,
	FUTEX_KIND_SEMAPHORE,
	FUTEX_KIND_BARRIER,
};

/* How far the memory can be believed. */
enum futex_proof {
	FUTEX_PROOF_LAYOUT, /* it fits the kind's layout */
	FUTEX_PROOF_VACANT, /* a mutex between two owners, or any other lock among zeroes */
	FUTEX_PROOF_CALLER, /* it counts only if the caller agrees */
	FUTEX_PROOF_KERNEL, /* priority inheritance: the kernel itself defines the word */
};

struct futex {
	enum futex_kind kind;
	enum futex_proof proof;
	uint64_t word;		/* the address that the call waits on */
	uint64_t object;	/* the start of what holds the word */
	uint64_t owner_address; /* where the owner is kept, or 0 */
	pid_t owner;		/* as the process's PID namespace numbers it, or 0 */
	unsigned word_size;
	bool shared; /* the owner may be in another process */
	bool timed;
};

/* Reads the memory of a thread that is in a futex call.  False if the call is no wait.  May block. */
bool futex_inspect(struct futex *futex, pid_t tid, const struct syscall *call, unsigned word_size);

/* Reads the owner afresh.  False if the memory cannot be read.  May block. */
bool futex_read_owner(const struct futex *futex, pid_t tid, pid_t *owner);

const char *futex_kind_name(enum futex_kind kind);
