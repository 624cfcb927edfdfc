/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From a probed wait to its label and the thread behind it. */
#pragma once

#include "process/task.h"
#include "symbols/address_space.h"
#include "waits/channels.h"
#include "waits/file_locks.h"

struct resolver {
	const struct roster *roster;
	struct budget budget;
	struct holders holders;
	struct channels channels;
	struct file_locks file_locks;
};

/* One wait of one thread. */
struct question {
	struct roster_thread *thread;
	struct address_space *symbols;
	struct wait *wait;
	int64_t since_ns;
	struct {
		struct pace pace;
		char name[TASK_NAME_SIZE];
	} child; /* one that is not part of the run */
};

/* A resolver does not move. */
void resolver_init(struct resolver *resolver, const struct roster *roster);
void resolver_deinit(struct resolver *resolver);

/* A question that is not `fresh` has been answered before. */
void resolver_answer(struct resolver *resolver, struct question *question, bool fresh,
		     struct finding *finding);

/* The thread that owns the futex of a WAIT_FUTEX, or NULL: the part of the answer that changes often. */
struct roster_thread *resolver_owner(const struct resolver *resolver, const struct question *question);
