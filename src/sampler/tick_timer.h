/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * When to take ticks.  Time is cut into slots of one period, and each slot gets a
 * tick at a random moment, so that no periodic workload can keep step with them.
 */
#pragma once

#include "sampler/event.h"

struct tick_timer {
	int64_t period_ns;
	int64_t slot_ns; /* the start of the next tick's slot */
	int64_t due_ns;
	uint64_t random;
};

/* The first tick is due at once. */
void tick_timer_init(struct tick_timer *timer, int rate_hz, int64_t now_ns);

/* Counts a tick that ran from `began_ns` to `ended_ns`, and sets the time of the next. */
void tick_timer_advance(struct tick_timer *timer, int64_t began_ns, int64_t ended_ns,
			struct sampler_counts *counts);

/*
 * Asks that the calling thread, and those that it starts, be woken on time.  A sampler that waits
 * for CPU runs only after the target's bursts of work, and so misses them (truth.sh).
 */
void tick_timer_claim_priority(void);

/* Moves the calling thread to another of the CPUs that it may use. */
void tick_timer_change_cpu(void);
