/* SPDX-License-Identifier: GPL-3.0-or-later */
/* CPython: its frames, threads' names, locks and asyncio tasks. */
#pragma once

#include "unwind/runtime.h"

extern const struct runtime_ops python_ops;
