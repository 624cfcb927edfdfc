/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The state machine of a target thread: whether its last sample still holds, and whether
 * wprof traces it.  A thread can exit in any state.  The common paths are:
 *
 *     NEW --> AWAKE <--> ASLEEP
 *               |          ^
 *               v          |
 *           STOPPING --> DETACHED     (by way of AWAKE, between the detach and the report)
 */
#pragma once

#include <stdbool.h>

enum target_state {
	TARGET_INVALID,	 /* what an illegal transition leads to */
	TARGET_NEW,	 /* its scheduler times have not been read yet */
	TARGET_AWAKE,	 /* it needs a new sample at each visit */
	TARGET_ASLEEP,	 /* sampled blocked; that sample holds until its scheduler times change */
	TARGET_STOPPING, /* seized and interrupted; it will be sampled when it stops */
	TARGET_DETACHED, /* its last stack is from a ptrace stop, and it may not have run since */

	/* It blocked (in state D, say) before it could stop, so its stop will come too late for a sample. */
	TARGET_TRACED_ASLEEP,
	TARGET_TRACED_AWAKE,
	TARGET_STATE_COUNT,
};

enum target_change {
	CHANGE_EXPIRED,	     /* its last sample, if any, no longer holds */
	CHANGE_RUNNABLE,     /* it was sampled runnable, without a ptrace stop */
	CHANGE_BLOCKED,	     /* it was found blocked */
	CHANGE_SEIZED,	     /* PTRACE_SEIZE and PTRACE_INTERRUPT succeeded */
	CHANGE_UNTRACED,     /* it was detached, or its stop is no longer awaited */
	CHANGE_STOP_SAMPLED, /* the stack from its last ptrace stop was reported, perhaps once more */
	CHANGE_COUNT,
};

static inline enum target_state target_state_after(enum target_state state, enum target_change change)
{
	static const enum target_state next[TARGET_STATE_COUNT][CHANGE_COUNT] = {
		[TARGET_NEW] = { [CHANGE_EXPIRED] = TARGET_AWAKE },
		[TARGET_AWAKE] = { [CHANGE_EXPIRED] = TARGET_AWAKE,
				   [CHANGE_RUNNABLE] = TARGET_AWAKE,
				   [CHANGE_BLOCKED] = TARGET_ASLEEP,
				   [CHANGE_SEIZED] = TARGET_STOPPING,
				   [CHANGE_STOP_SAMPLED] = TARGET_DETACHED },
		[TARGET_ASLEEP] = { [CHANGE_EXPIRED] = TARGET_AWAKE },
		[TARGET_STOPPING] = { [CHANGE_EXPIRED] = TARGET_STOPPING,
				      [CHANGE_RUNNABLE] = TARGET_STOPPING,
				      [CHANGE_BLOCKED] = TARGET_TRACED_ASLEEP,
				      [CHANGE_UNTRACED] = TARGET_AWAKE },
		[TARGET_DETACHED] = { [CHANGE_EXPIRED] = TARGET_DETACHED,
				      [CHANGE_RUNNABLE] = TARGET_AWAKE,
				      [CHANGE_BLOCKED] = TARGET_ASLEEP,
				      [CHANGE_SEIZED] = TARGET_STOPPING,
				      [CHANGE_STOP_SAMPLED] = TARGET_DETACHED },
		[TARGET_TRACED_ASLEEP] = { [CHANGE_EXPIRED] = TARGET_TRACED_AWAKE,
					   [CHANGE_UNTRACED] = TARGET_ASLEEP },
		[TARGET_TRACED_AWAKE] = { [CHANGE_EXPIRED] = TARGET_TRACED_AWAKE,
					  [CHANGE_RUNNABLE] = TARGET_TRACED_AWAKE,
					  [CHANGE_BLOCKED] = TARGET_TRACED_ASLEEP,
					  [CHANGE_UNTRACED] = TARGET_AWAKE },
	};

	return next[state][change];
}

static inline bool target_state_is_asleep(enum target_state state)
{
	return state == TARGET_ASLEEP || state == TARGET_TRACED_ASLEEP;
}

static inline bool target_state_is_traced(enum target_state state)
{
	return state == TARGET_STOPPING || state == TARGET_TRACED_ASLEEP || state == TARGET_TRACED_AWAKE;
}
