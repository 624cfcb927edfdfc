/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tells a program's own frames from those that nearly every program has. */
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
