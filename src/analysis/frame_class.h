/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a frame's name gives away: whether it is the program's own, and whether it takes a lock. */
#pragma once

#include "profile/profile.h"

enum frame_role {
	ROLE_OWN = 1,
	ROLE_UNNAMED, /* the program's own, without a symbol */
	ROLE_SYSTEM,  /* the C library, a language's runtime or standard library, the kernel */
	ROLE_STARTUP, /* what lies outside main, or outside a thread's function */
	ROLE_MARKER,  /* [truncated] and the like */
};

enum frame_role plumbing_role(const struct profile *profile, frame_id id);

/* How far out a function's name may still say what a wait is for. */
enum { PLUMBING_TELLING_FRAMES = 12 };

/* "LockAcquire" and "spin_lock" do; "block", "Locker" and a template's arguments do not. */
bool plumbing_names_lock(const char *function);
