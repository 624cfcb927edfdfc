/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finds the caller of a frame in the JVM's code cache.  A frame at a call has a known layout.  One that was
 * running may be half built or half gone, so a few callers are proposed for it, and one counts only if
 * several more frames follow from it.
 */
#pragma once

#include "process/snapshot.h"
#include "runtimes/hotspot/hotspot_code.h"

struct hotspot_frame {
	uint64_t pc, sp;
	uint64_t fp; /* 0 if unknown.  Compiled code uses the register for anything. */
	bool pc_is_exact;
	bool follows_java; /* its callee is a Java method, or the way into one */

	/* Set by hotspot_frames_enter: */
	struct hotspot_site site;
	bool is_interpreted; /* PC is in the interpreter, and FP is that of the method which it runs */
	bool is_doubtful;    /* other code may have been there at the time of the sample */
	struct hotspot_scope interpreted;
};

struct hotspot_frames {
	struct hotspot_code *code;
	const struct snapshot *snapshot;
	const struct registers *registers; /* of the frame that the walk is at */
	/* Whether an address follows a call in the JVM's own library, or with `anywhere` in any file. */
	bool (*is_c_call)(const void *context, uint64_t pc, bool anywhere);
	const void *context;
	uint64_t missed; /* the last address that was wanted and is not in the snapshot, or 0 */
};

/* Checks the stamps of all that the snapshot's frames may need, and one more, in one read. */
void hotspot_frames_prefetch(struct hotspot_frames *frames, struct hotspot_stamp *other);

/* Finds out what code the frame is in.  False if it is in none. */
bool hotspot_frames_enter(struct hotspot_frames *frames, struct hotspot_frame *frame);

/* Whether C code has called Java through this frame. */
bool hotspot_frames_is_entry(const struct hotspot_frames *frames, const struct hotspot_frame *frame);

/* Whether this frame stands for the outer frames of a virtual thread, which are still in the heap. */
bool hotspot_frames_is_barrier(const struct hotspot_frames *frames, const struct hotspot_frame *frame);

/* Enters the frame, and checks that it is at a call, and that its callers can be found. */
bool hotspot_frames_is_sound(struct hotspot_frames *frames, struct hotspot_frame *frame);

/* For a frame that has been entered, and is no entry frame.  It enters a caller in the code cache too. */
bool hotspot_frames_find_caller(struct hotspot_frames *frames, const struct hotspot_frame *frame,
				struct hotspot_frame *caller);
