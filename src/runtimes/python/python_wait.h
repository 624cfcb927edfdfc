/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a futex wait is on in Python: the GIL, a lock, a condition or a join.  For the sampler thread. */
#pragma once

#include "process/runtime_wait.h"
#include "process/snapshot.h"

/* The operation explain_wait. */
bool python_wait_explain(void *self, void *own, const struct snapshot *snapshot, uint64_t futex,
			 struct runtime_wait *wait);
