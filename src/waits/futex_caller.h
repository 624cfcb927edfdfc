/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Classifies a futex by the stack of its waiter, as a check on the layout that probe/futex.h found. */
#pragma once

#include "waits/probe/futex.h"

struct futex_caller {
	enum resource_kind kind; /* RESOURCE_FUTEX if no function name tells */
	bool outside_libc;	 /* libc did not make the system call, so its layouts do not apply */
};

struct futex_frame {
	const char *function, *module;
};

/* Takes a whole stack, innermost frame first. */
struct futex_caller futex_caller_classify(const struct futex_frame *frames, size_t count);

/* Whether the stack shows a wait in the C library for something that can have an owner. */
bool futex_caller_expects_owner(struct futex_caller caller);

/* If the layout and the caller disagree, takes the caller's kind and forgets the owner, and is false. */
bool futex_caller_reconcile(struct futex *futex, struct futex_caller caller);
