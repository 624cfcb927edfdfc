/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Optimized code ends with its exits: calls of the deoptimizer, one for each check and each call in it.  When
 * V8 discards code that is on a stack, it replaces each return address by that of the call's exit.  The
 * source position table does not cover the exits, but their relocation records have their positions.
 */
#pragma once

#include "runtimes/v8/v8_positions.h"

/*
 * Adds the positions of the exits of a Code object, given its deoptimization data and its instructions.
 * Returns the offset of the first exit, or 0.
 */
uint32_t v8_exits_add_positions(struct v8_heap *heap, uint64_t object, uint64_t data, uint64_t start,
				uint32_t size, v8_positions *positions);
