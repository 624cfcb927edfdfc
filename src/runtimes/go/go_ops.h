/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Go as a language runtime.  go_runtime.h introduces its terms. */
#pragma once

#include "unwind/runtime.h"

extern const struct runtime_ops go_ops;
