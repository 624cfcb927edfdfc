/* SPDX-License-Identifier: GPL-3.0-or-later */
/* HotSpot, the JVM of OpenJDK.  To follow a walk, read hotspot_walk.c and then hotspot_frames.h. */
#pragma once

#include "unwind/runtime.h"

extern const struct runtime_ops hotspot_ops;
