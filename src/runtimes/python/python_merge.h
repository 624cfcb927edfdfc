/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Puts the Python frames of a snapshot among its native ones.  For the collector thread. */
#pragma once

#include "unwind/walk.h"

/*
 * The operation name_frames.  Each Python frame goes just inside the native frame of the evaluator that runs
 * it.  Where frames are missing, or may not be those of the sample, a gap stands instead.
 */
void python_merge(const struct runtime *runtime, struct walk *walk);
