/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * When a slow look-up may be made.  Each is spaced by a multiple of what it cost
 * the last time, and all draw on one budget, which grows by a hundredth of the time
 * that passes.  The budget starts full, so that a short run need not wait for it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct budget {
	int64_t now_ns, credit_ns;
	int64_t lag_ns;		/* how long ago the tick was: a look-up sees the present, not the tick */
	int64_t haste_until_ns; /* while things change quickly, the lag should be kept short */
};

/* One look-up that is made again and again.  Zeroed, it has never been made. */
struct pace {
	int64_t made_ns, cost_ns;
	int64_t routine_ns; /* the pause while nothing new is asked for; it doubles */
	bool eager;	    /* it may be made at every tick */
};

/* Moves the time on.  A zeroed budget becomes full. */
void pace_refill(struct budget *budget, int64_t now_ns);

/* Takes note that something has changed between two look-ups. */
void pace_hasten(struct budget *budget);

/*
 * Whether to look now, for something that has existed since `since_ns`.  An answer
 * from before then is renewed soon, and a later one now and then.  If so, call pace_end afterwards.
 */
bool pace_begin(struct pace *pace, const struct budget *budget, int64_t since_ns);

/* `stalled_ns` is time to be charged besides the processor's. */
void pace_end(struct pace *pace, struct budget *budget, int64_t stalled_ns);
