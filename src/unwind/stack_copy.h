/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Chooses what to copy of a stack, on the sampler thread, from what the thread's last walks needed. */
#pragma once

#include "unwind/walk.h"

void stack_copy(struct stack_hints *hints, struct snapshot *snapshot);

/* Updates the hints after a walk that ended at a root. */
void stack_copy_note_complete(struct stack_hints *hints, const struct walk *walk);

/* Updates the hints after a walk that missed memory.  True if the next copy will hold more. */
bool stack_copy_note_truncated(struct stack_hints *hints, const struct walk *walk);

/*
 * For the sampler thread: whether the kernel's copy ends below the root of the stack.  Besides at its size
 * limit, it ends at any page that the thread has never touched, as in a large buffer.
 */
bool stack_copy_falls_short(const struct stack_hints *hints, const struct snapshot *snapshot);
