/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A share of time that some work may take, which can be saved up for a burst and overdrawn once.
 * Long work pays by clock_thread_cpu_ns: on a busy machine, most of its duration is others' time.
 */
#pragma once

#include <stdint.h>

#include "base/macros.h"

struct token_bucket {
	double share;
	int64_t most_ns;
	int64_t left_ns, updated_ns;
};

static inline int64_t token_bucket_left(struct token_bucket *bucket, int64_t now_ns)
{
	int64_t earned_ns = (int64_t)((double)(now_ns - bucket->updated_ns) * bucket->share);

	bucket->updated_ns = now_ns;
	bucket->left_ns = MIN(bucket->left_ns + earned_ns, bucket->most_ns);
	return bucket->left_ns;
}

static inline void token_bucket_spend(struct token_bucket *bucket, int64_t ns)
{
	bucket->left_ns -= ns;
}
