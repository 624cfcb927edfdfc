/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * JavaScript frames of node, read from V8's heap.  The walk follows frame pointers in the stack's copy
 * (v8_step.h).  The functions are then found from the code that each frame runs (v8_names.h, v8_cache.h),
 * which seldom moves.  So the sampler thread rarely has to copy more than the stack (v8_copy.h).
 */
#pragma once

#include "unwind/runtime.h"

extern const struct runtime_ops v8_ops;
