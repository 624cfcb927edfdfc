/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "waits/pace.h"

#include "base/clock.h"
#include "base/macros.h"

#define FULL_CREDIT_NS (300 * NS_PER_MS)
#define MAX_DEBT_NS (20 * NS_PER_MS)
#define MIN_PAUSE_NS (20 * NS_PER_MS)
#define MAX_BURST_COST_NS (5 * NS_PER_MS)
#define HASTE_NS NS_PER_S
#define MAX_ROUTINE_NS (2 * NS_PER_S)

/* Time that passes for each unit of time spent. */
enum { BUDGET_RATIO = 100, NEEDED_RATIO = 100, BURST_RATIO = 20, ROUTINE_RATIO = 1000 };

void pace_refill(struct budget *budget, int64_t now_ns)
{
	int64_t earned_ns = budget->now_ns ? (now_ns - budget->now_ns) / BUDGET_RATIO : FULL_CREDIT_NS;

	budget->credit_ns = MIN(budget->credit_ns + earned_ns, FULL_CREDIT_NS);
	budget->now_ns = now_ns;
}

void pace_hasten(struct budget *budget)
{
	budget->haste_until_ns = budget->now_ns + HASTE_NS;
}

static bool is_due(const struct pace *pace, const struct budget *budget, bool needed)
{
	int64_t age_ns = budget->now_ns - pace->made_ns;
	bool rich = budget->credit_ns > FULL_CREDIT_NS / 2;
	int64_t ratio = rich && pace->cost_ns < MAX_BURST_COST_NS ? BURST_RATIO : NEEDED_RATIO;

	if (needed)
		return budget->credit_ns > 0 &&
		       age_ns >= MAX(pace->eager ? 1 : MIN_PAUSE_NS, ratio * pace->cost_ns);
	return rich && age_ns >= MAX(pace->routine_ns, ROUTINE_RATIO * pace->cost_ns);
}

bool pace_begin(struct pace *pace, const struct budget *budget, int64_t since_ns)
{
	bool needed = !pace->made_ns || pace->made_ns < since_ns;

	if (!is_due(pace, budget, needed))
		return false;
	pace->routine_ns = needed ? 2 * MIN_PAUSE_NS : MIN(2 * pace->routine_ns, MAX_ROUTINE_NS);
	pace->made_ns = budget->now_ns;
	/* The whole process's clock, since some look-ups run on a thread of their own. */
	pace->cost_ns = -clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
	return true;
}

void pace_end(struct pace *pace, struct budget *budget, int64_t stalled_ns)
{
	pace->cost_ns += clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) + stalled_ns;
	budget->credit_ns = MAX(budget->credit_ns - pace->cost_ns, -MAX_DEBT_NS);
}
