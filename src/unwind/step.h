/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One step up the stack from a frame of native code. */
#pragma once

#include "unwind/walk.h"

/*
 * Steps by a signal's context, by CFI, by an analysis of the code or by the frame pointer.
 * STEP_DECLINED if none of them gives a plausible caller.
 */
enum step step_by_rules(struct walk *walk);

/* The last resort: records a gap, and goes on from the first frame further up that is known to be live. */
enum step step_by_scan(struct walk *walk);
