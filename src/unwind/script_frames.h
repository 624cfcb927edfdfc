/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Frames that a runtime has read from the target, such as an interpreter's.  Each is interned by its
 * description, so equal frames of all processes are one.  For the collector thread.
 */
#pragma once

#include "unwind/runtime.h"

struct unwinder;

struct script_frames {
	struct runtime runtime; /* describes them */
	struct strings strings;
	struct table frames;
	uint32_t serial; /* the high half of their cookies */
};

void script_frames_init(struct script_frames *frames);
void script_frames_deinit(struct script_frames *frames);

/* Forgets all frames if there are many.  Call it between walks. */
void script_frames_trim(struct script_frames *frames);

/* A frame with this description, whose strings it copies.  It is valid until the next walk begins. */
struct unwind_frame script_frame(struct unwinder *unwinder, const struct source_frame *source);

bool script_frame_is(const struct unwinder *unwinder, const struct unwind_frame *frame);
