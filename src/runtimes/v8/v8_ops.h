/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * JavaScript frames of node, read from V8's heap.  Nothing is copied while a thread is stopped: the walk
 * follows frame pointers in the stack's copy (v8_step.h), and the functions are then found from the code
 * that each frame runs (v8_names.h, v8_cache.h), which seldom moves, and not from its closure, which does.
 */
#pragma once

#include "unwind/runtime.h"

extern const struct runtime_ops v8_ops;
