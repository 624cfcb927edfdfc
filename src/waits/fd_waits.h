/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Resolves waits on descriptors: their labels, the states of their sockets, and their blockers. */
#pragma once

#include "waits/far_ends.h"
#include "waits/poll_sets.h"
#include "waits/sockets.h"

struct fd_waits {
	struct fd_index *fds;
	struct sockets sockets;
	struct poll_sets sets;
	struct far_ends ends;
};

void fd_waits_init(struct fd_waits *waits, struct fd_index *fds);
void fd_waits_deinit(struct fd_waits *waits);

/* For PROBED_DESCRIPTORS and PROBED_EPOLL. */
void fd_waits_resolve(struct fd_waits *waits, const struct thread_wait *wait, struct resolved_wait *resolved);
