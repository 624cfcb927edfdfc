/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Names the generated code of any runtime that lists it in /tmp/perf-PID.map, and follows that file. */
#pragma once

#include "unwind/runtime.h"

extern const struct runtime_ops perfmap_ops;
