/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Steps over Go frames, and between the stacks of a Go thread.  The native rules must not take these steps:
 * past a change of stack, CFI and frame pointers lead to stale words that look like callers.
 */
#pragma once

#include "unwind/walk.h"

/* Steps only over Go code.  It declines the C code and the signal trampolines of a Go image. */
enum step go_step(struct walk *walk);

/* For a C frame whose caller cannot be found: goes on, after a gap, from the Go code that called C. */
enum step go_step_resume(struct walk *walk);
