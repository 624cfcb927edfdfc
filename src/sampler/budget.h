/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The shares of one CPU that the sampler may spend.  They add up to at most 38.8%, or, on
 * a machine with no idle CPU, to 8.8% plus 0.6% for each CPU.
 *
 * Outside the budget are a tick's first few samples, the first visit to each thread (for up to
 * half a period in each tick), work that is due after its `max_pause_ns` whatever it costs, and
 * the modes that visit every thread.  tick_timer.c makes the sampler rest between ticks even then.
 */
#pragma once

#include "base/clock.h"
#include "base/token_bucket.h"

/* On a machine with no idle CPU the targets pay for all of the visits, so there the share is smaller. */
#define VISITS_SHARE 0.3
#define VISITS_SHARE_PER_BUSY_CPU 0.006

struct sampler_budget {
	struct token_bucket visits, sweeps, thread_lists, maps, early_clocks; /* saved up for a burst */
	struct token_bucket clocks, all_processes, one_family, cgroup, names, proc_stat,
		exits; /* pause after each use */
};

static inline struct sampler_budget budget_initial(void)
{
	return (struct sampler_budget){
		.visits = { .rate = VISITS_SHARE, .capacity_ns = 2 * NS_PER_MS },
		.sweeps = { .rate = 0.03, .capacity_ns = 100 * NS_PER_MS }, /* 10,000 threads take 34 ms */
		.thread_lists = { .rate = 0.02, .capacity_ns = 20 * NS_PER_MS },
		.maps = { .rate = 0.005, .capacity_ns = 2 * NS_PER_MS },
		.early_clocks = { .rate = 0.007, .capacity_ns = 3 * NS_PER_MS },
		.clocks = { .rate = 1.0 / 600, .max_pause_ns = 100 * NS_PER_MS },
		/* A run uses only one of the next two. */
		.all_processes = { .rate = 0.01, .max_pause_ns = NS_PER_S },
		.one_family = { .rate = 0.01, .min_pause_ns = 100 * NS_PER_MS, .max_pause_ns = NS_PER_S },
		.cgroup = { .rate = 0.01, .max_pause_ns = NS_PER_S },
		.names = { .rate = 0.002, .min_pause_ns = 100 * NS_PER_MS, .max_pause_ns = NS_PER_S },
		.exits = { .rate = 0.002, .max_pause_ns = 100 * NS_PER_MS },
		.proc_stat = { .rate = 0.0005, .min_pause_ns = 400 * NS_PER_MS },
	};
}
