/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/rate_limit.h"

#include "base/clock.h"

#define BUDGET_RATE 0.01
#define BUDGET_CAPACITY_NS (400 * NS_PER_MS)
#define ENLARGED_CAPACITY_NS (3 * NS_PER_S)
#define RESERVE_STEP_NS (50 * NS_PER_MS) /* from one lookup_kind to the next */
#define MAX_BUDGET_PAUSE_NS (2 * NS_PER_S)
#define MIN_PAUSE_NS (20 * NS_PER_MS)
#define MAX_REFRESH_PAUSE_NS (2 * NS_PER_S)
#define MAX_CHEAP_COST_NS (5 * NS_PER_MS)
#define URGENT_NS NS_PER_S

/*
 * A look-up's pause, as a multiple of its cost: when a new wait needs it, when it is also cheap and the
 * budget is over half full, and when it would only refresh a result.
 */
enum { NEEDED_PAUSE_FACTOR = 100, CHEAP_PAUSE_FACTOR = 20, REFRESH_PAUSE_FACTOR = 1000 };

void lookup_budget_init(struct lookup_budget *budget)
{
	*budget = (struct lookup_budget){ .bucket = { .rate = BUDGET_RATE,
						      .capacity_ns = BUDGET_CAPACITY_NS,
						      .max_pause_ns = MAX_BUDGET_PAUSE_NS } };
}

void lookup_budget_enlarge(struct lookup_budget *budget)
{
	budget->bucket.capacity_ns = ENLARGED_CAPACITY_NS;
}

bool lookup_budget_allows(const struct lookup_budget *budget, enum lookup_kind kind)
{
	return budget->bucket.tokens_ns > kind * RESERVE_STEP_NS;
}

void lookup_budget_advance(struct lookup_budget *budget, int64_t now_ns, int64_t lag_ns)
{
	token_bucket_left(&budget->bucket, now_ns);
	budget->now_ns = now_ns;
	budget->tick_ns = now_ns - lag_ns;
}

void lookup_budget_set_urgent(struct lookup_budget *budget)
{
	budget->urgent_until_ns = budget->now_ns + URGENT_NS;
}

static bool is_due(const struct rate_limit *limit, const struct lookup_budget *budget, bool needed)
{
	int64_t age_ns = budget->now_ns - limit->last_ns;
	bool half_full = budget->bucket.tokens_ns > BUDGET_CAPACITY_NS / 2;
	int64_t factor =
		half_full && limit->cost_ns < MAX_CHEAP_COST_NS ? CHEAP_PAUSE_FACTOR : NEEDED_PAUSE_FACTOR;

	if (needed)
		return age_ns >= MAX(limit->eager ? 1 : MIN_PAUSE_NS, factor * limit->cost_ns);
	return half_full && age_ns >= MAX(limit->refresh_pause_ns, REFRESH_PAUSE_FACTOR * limit->cost_ns);
}

bool rate_limit_begin(struct rate_limit *limit, struct lookup_budget *budget, int64_t since_ns)
{
	bool needed = !limit->last_ns || limit->last_ns < since_ns;

	if (!is_due(limit, budget, needed))
		return false;
	if (!lookup_budget_allows(budget, limit->kind)) {
		omissions_add(&budget->omissions, OMITTED_FOR_BUDGET);
		return false;
	}
	limit->refresh_pause_ns =
		needed ? 2 * MIN_PAUSE_NS : MIN(2 * limit->refresh_pause_ns, MAX_REFRESH_PAUSE_NS);
	limit->last_ns = budget->now_ns;
	limit->cost_ns = -clock_thread_cpu_ns();
	return true;
}

void rate_limit_end(struct rate_limit *limit, struct lookup_budget *budget, int64_t extra_ns)
{
	limit->cost_ns += clock_thread_cpu_ns() + extra_ns;
	token_bucket_charge(&budget->bucket, budget->now_ns, limit->cost_ns);
}

void rate_limit_add(struct rate_limit *limit, struct lookup_budget *budget, int64_t cost_ns)
{
	limit->cost_ns += cost_ns;
	token_bucket_charge(&budget->bucket, budget->now_ns, cost_ns);
}
