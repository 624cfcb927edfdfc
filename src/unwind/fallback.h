/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Finding a caller that no rule gives.  A stack is littered with the frames of calls
 * that have returned, so a candidate counts only if its call can lead to the current
 * function, and a trial walk from it reaches a root with no contradiction on the way.
 */
#pragma once

#include "unwind/walk.h"

/* For a row that needs a register which is not known, such as a blocked thread's frame pointer. */
enum step fallback_register(struct walk *walk, const struct cfi_row *row, unsigned number);

/* For code without rules. */
enum step fallback_by_frame_pointer(struct walk *walk);

/* The last resort: resumes at the first sound frame further up, after a gap. */
enum step fallback_by_scan(struct walk *walk);

/* Whether a caller's registers, found by rules that may be wrong, can be right. */
bool fallback_is_believable(const struct walk *walk, const struct registers *caller);
