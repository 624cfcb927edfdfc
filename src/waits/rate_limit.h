/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * When a slow look-up, such as a scan of a process's descriptors, may be made.  Each look-up pauses for a
 * multiple of its last cost.  All of them also draw on one budget of 1% of the time that passes, which
 * starts full so that a short run need not wait for it.  Searches leave some of it for direct look-ups.
 */
#pragma once

#include <stdbool.h>

#include "base/token_bucket.h"
#include "waits/omission.h"

struct lookup_budget {
	struct token_bucket bucket;
	int64_t now_ns;
	int64_t tick_ns; /* of the tick being resolved; a look-up sees the target as it is at `now_ns` */
	int64_t urgent_until_ns; /* until then resources change quickly, so ticks should not be batched */
	struct omissions omissions;
};

/* A look-up of a later kind stops sooner as the budget runs low. */
enum lookup_kind {
	LOOKUP_DIRECT,	    /* of the resource itself */
	LOOKUP_LIKELY_SCAN, /* of a process that probably has what is wanted */
	LOOKUP_BLIND_SCAN,  /* of each process in turn */
};

/* The state of one repeated look-up.  A zeroed one has never been made. */
struct rate_limit {
	int64_t last_ns, cost_ns;
	int64_t refresh_pause_ns; /* the pause while no new wait needs the look-up; it doubles each time */
	bool eager;		  /* it may be made at every tick */
	enum lookup_kind kind;
};

void lookup_budget_init(struct lookup_budget *budget);

/* For a run of one tick, which has no later chance.  Call it before the first lookup_budget_advance. */
void lookup_budget_enlarge(struct lookup_budget *budget);

bool lookup_budget_allows(const struct lookup_budget *budget, enum lookup_kind kind);

/* Sets the time, and refills the budget. */
void lookup_budget_advance(struct lookup_budget *budget, int64_t now_ns, int64_t lag_ns);

/* Extends `urgent_until_ns`.  Call it when a look-up finds that a resource has changed since the last. */
void lookup_budget_set_urgent(struct lookup_budget *budget);

/*
 * Whether to make the look-up now, for something that has existed since `since_ns`.  A result from before
 * then is renewed soon, and a later one only now and then.  If true, call rate_limit_end afterwards.
 */
bool rate_limit_begin(struct rate_limit *limit, struct lookup_budget *budget, int64_t since_ns);

/* Adds later work to the cost of the last look-up. */
void rate_limit_add(struct rate_limit *limit, struct lookup_budget *budget, int64_t cost_ns);

/* Charges the calling thread's CPU time since rate_limit_begin, and `extra_ns` besides. */
void rate_limit_end(struct rate_limit *limit, struct lookup_budget *budget, int64_t extra_ns);
