/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Resolves a probed wait to its resource and its blocker. */
#pragma once

#include "waits/fd_waits.h"
#include "waits/file_locks.h"

struct resolver {
	struct registry registry;
	struct lookup_budget budget;
	struct fd_index fds;
	struct fd_waits fd_waits;
	struct file_locks file_locks;
};

/* A resolver's parts point to each other, so it must not be moved. */
void resolver_init(struct resolver *resolver);
void resolver_deinit(struct resolver *resolver);

/* Sets the time, for a tick that was `lag_ns` before it. */
void resolver_advance(struct resolver *resolver, int64_t now_ns, int64_t lag_ns);

void resolver_resolve(struct resolver *resolver, struct thread_wait *wait, struct resolved_wait *resolved);

/* The thread that owns the futex of a PROBED_FUTEX, or NULL: the part of the result that changes often. */
struct registry_thread *resolver_owner(const struct resolver *resolver, const struct thread_wait *wait);
