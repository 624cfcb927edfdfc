/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds the object that a futex is part of, such as a mutex, and its owner.  The kernel knows only a word,
 * so this file matches the memory around the word against the C libraries' layouts.  Later, futex_caller.h
 * checks the result against the waiter's stack.
 */
#pragma once

#include <sys/types.h>

#include "arch/arch.h"
#include "process/runtime_wait.h"

/* How well the memory shows the object's kind. */
enum futex_proof {
	FUTEX_PROOF_LAYOUT,  /* it fits the kind's layout */
	FUTEX_PROOF_UNOWNED, /* it fits a mutex between two owners, as does any lock among zeroes */
	FUTEX_PROOF_CALLER,  /* it fits a loose layout, which counts only if the stack agrees */
	FUTEX_PROOF_KERNEL,  /* priority inheritance: the kernel itself defines the word */
	FUTEX_PROOF_RUNTIME, /* a language runtime has said what it is */
};

struct futex {
	enum resource_kind kind;
	enum futex_proof proof;
	uint64_t word;		 /* the address that the system call waits on */
	uint64_t object;	 /* the start of the object that holds the word */
	uint64_t owner_address;	 /* where the owner is kept, or 0 */
	pid_t owner;		 /* as the process's PID namespace numbers it, or 0 */
	const struct arch *arch; /* the program's */
	bool shared;		 /* the owner may be in another process */
	bool timed;
	struct runtime_wait runtime; /* for FUTEX_PROOF_RUNTIME */
};

/* Inspects a thread that is in the futex system call.  False if the operation is no wait.  May block. */
bool futex_inspect(struct futex *futex, pid_t tid, const struct syscall *call, const struct arch *arch);

/* Replaces what futex_inspect found by a runtime's account of the wait. */
void futex_adopt(struct futex *futex, const struct runtime_wait *wait);

/* Reads the owner afresh.  False if the memory cannot be read.  May block. */
bool futex_read_owner(struct futex *futex, pid_t tid, pid_t *owner);
