/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The rate limiter for wprof's own work.  Tokens are nanoseconds of work: they accrue at `rate`, up to
 * `capacity_ns`, and work is paid for afterwards, so the bucket can go into debt.  A new bucket is full.
 *
 * With a capacity it is a budget: ask token_bucket_left how much work may be done now.
 * With none, and a rate of 1.0 / N, it means "pause for N times the cost": wait until `ready_ns`.
 *
 * Measure long work with clock_thread_cpu_ns.  On a busy machine, its wall time is mostly other programs'.
 */
#pragma once

#include <stdint.h>

#include "base/macros.h"

struct token_bucket {
	double rate; /* the share of time that the work may take */
	int64_t capacity_ns;
	int64_t min_pause_ns, max_pause_ns; /* for token_bucket_charge; 0 for no limit */

	int64_t tokens_ns, refilled_ns;
	int64_t ready_ns; /* when the work may next be done, as of the last token_bucket_charge */
};

/* Refills the bucket, and returns its tokens: negative while it is in debt. */
static inline int64_t token_bucket_left(struct token_bucket *bucket, int64_t now_ns)
{
	int64_t earned_ns = bucket->refilled_ns ?
				    (int64_t)((double)(now_ns - bucket->refilled_ns) * bucket->rate) :
				    bucket->capacity_ns;

	bucket->refilled_ns = now_ns;
	bucket->tokens_ns = MIN(bucket->tokens_ns + earned_ns, bucket->capacity_ns);
	return bucket->tokens_ns;
}

/* Pays for work without reading the time. */
static inline void token_bucket_spend(struct token_bucket *bucket, int64_t cost_ns)
{
	bucket->tokens_ns -= cost_ns;
}

/*
 * Pays for work, and sets and returns `ready_ns`: when the debt will be repaid.
 * Debt that would take longer than `max_pause_ns` to repay is written off.
 */
static inline int64_t token_bucket_charge(struct token_bucket *bucket, int64_t now_ns, int64_t cost_ns)
{
	bucket->tokens_ns = token_bucket_left(bucket, now_ns) - cost_ns;

	int64_t pause_ns = (int64_t)((double)-bucket->tokens_ns / bucket->rate);

	if (bucket->max_pause_ns && pause_ns > bucket->max_pause_ns) {
		pause_ns = bucket->max_pause_ns;
		bucket->tokens_ns = -(int64_t)((double)pause_ns * bucket->rate);
	}
	bucket->ready_ns = now_ns + MAX(pause_ns, bucket->min_pause_ns);
	return bucket->ready_ns;
}
