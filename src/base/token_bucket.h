/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A share of time that some work may take, which can be saved up for a burst and overdrawn once.
 * Long work pays by clock_thread_cpu_ns: on a busy machine, most of its duration is others' time.
 */
#pragma once

#include <stdint.h>

#include "base/macros.h"

struct allowance {
	double share;
	int64_t most_ns;
	int64_t left_ns, updated_ns;
};

static inline int64_t allowance_left(struct allowance *allowance, int64_t now_ns)
{
	int64_t earned_ns = (int64_t)((double)(now_ns - allowance->updated_ns) * allowance->share);

	allowance->updated_ns = now_ns;
	allowance->left_ns = MIN(allowance->left_ns + earned_ns, allowance->most_ns);
	return allowance->left_ns;
}

static inline void allowance_spend(struct allowance *allowance, int64_t ns)
{
	allowance->left_ns -= ns;
}
