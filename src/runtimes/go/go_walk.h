/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a walk remembers between its Go frames.  It starts zeroed. */
#pragma once

#include "runtimes/go/go_state.h"

struct go_walk {
	bool begun;
	bool has_state;
	bool state_is_coming; /* the thread's next snapshot should have it */
	bool scheduling;      /* a frame of the scheduler lies below */
	struct go_state state;
	uint64_t callback_sp; /* on g0, of the next callback outwards */
	/* The Go frame beyond the C frames that are being walked, or 0. */
	uint64_t beyond_pc, beyond_sp;
};
