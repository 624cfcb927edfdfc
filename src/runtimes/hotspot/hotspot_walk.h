/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The operations of unwind/runtime.h that take a walk through a JVM's frames, and then name those. */
#pragma once

#include "unwind/runtime.h"

enum step hotspot_walk_step(struct walk *walk);
enum step hotspot_walk_resume(struct walk *walk);
void hotspot_walk_name_frames(const struct runtime *runtime, struct walk *walk);
