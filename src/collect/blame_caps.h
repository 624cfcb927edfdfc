/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Bounds what blame adds to a profile.  Resources come and go without end, and each waiter needs its own
 * total for each thread and stack that it waits behind.  Past a cap, time still counts, with less detail.
 */
#pragma once

#include "profile/profile.h"

struct blame_caps {
	struct table labels, identities; /* by the waiter's stack */
	struct table blockers, causes;	 /* by the waiter's thread */
};

void blame_caps_init(struct blame_caps *caps);
void blame_caps_deinit(struct blame_caps *caps);

/* Starts all the caps afresh. */
void blame_caps_clear(struct blame_caps *caps);

/* Each of these returns false if the pair is new and there is no room for it. */
bool blame_caps_admit_label(struct blame_caps *caps, stack_id stack, const char *label);
bool blame_caps_admit_identity(struct blame_caps *caps, stack_id stack, const char *label, uint64_t identity);
bool blame_caps_admit_blocker(struct blame_caps *caps, thread_id waiter, thread_id blocker);
bool blame_caps_admit_cause(struct blame_caps *caps, thread_id waiter, stack_id cause);
