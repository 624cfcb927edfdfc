/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Choosing what to copy of a stack, on the sampling thread, from what the thread's last walks needed. */
#pragma once

#include "unwind/walk.h"

void stack_copy(struct stack_hints *hints, struct snapshot *snapshot);

/* After a walk that reached its root, which it ended at. */
void stack_copy_note_complete(struct stack_hints *hints, const struct walk *walk);

/* After one that missed memory.  True if the next copy will have more. */
bool stack_copy_note_truncated(struct stack_hints *hints, const struct walk *walk);
