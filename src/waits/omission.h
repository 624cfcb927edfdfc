/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a budget, a cap or a missing facility has left out of the waits, for the user to be told. */
#pragma once

enum omission {
	OMITTED_FOR_BUDGET,
	OMITTED_LABELS,
	OMITTED_CAUSE_FRAMES,
	OMITTED_BLOCKER_IDS,
	OMITTED_CHAIN_END,
	OMITTED_LONG_CYCLE,
	OMITTED_UNCHECKED_CYCLE,
	OMITTED_OWNER_READINGS,
	OMITTED_LIBC_LAYOUT,
	OMITTED_SYSTEM_LOCKS,
	OMITTED_SET_MEMBERS,
	OMITTED_MANY_DESCRIPTORS,
	OMITTED_STUCK_DESCRIPTORS,
	OMITTED_LAST_WAITERS,
	OMITTED_SOCKET_ADDRESSES,
	OMITTED_UNIX_PEERS,
	OMITTED_TCP_STATES,
	OMITTED_KERNEL_STACKS,
	OMITTED_KERNEL_NAMES,
	OMISSION_COUNT
};

struct omissions {
	unsigned bits;
};

static inline void omissions_add(struct omissions *omissions, enum omission omission)
{
	omissions->bits |= 1U << omission;
}

/* A sentence for the profile's notes. */
const char *omission_note(enum omission omission);
