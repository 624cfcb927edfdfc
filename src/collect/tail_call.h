/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A function that wakes a thread often does so last, by a jump to the C library, and so is missing from the
 * very stack that should name it.  Its caller's call instruction still shows it.
 */
#pragma once

#include "collect/symbolizer.h"

/* As symbolizer_stack, with the function put back that jumped to the innermost frames in the C library. */
stack_id tail_call_stack(struct symbolizer *symbolizer, const struct unwind_result *result);
