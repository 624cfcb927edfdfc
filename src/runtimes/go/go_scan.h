/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The operations on tasks of unwind/runtime.h, for goroutines.  At any moment a goroutine is either on
 * a thread, where that thread's sample finds it, or parked, where a scan does.
 */
#pragma once

#include "unwind/runtime.h"

extern const struct runtime_task_ops go_scan_ops;
