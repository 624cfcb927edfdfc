/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A cost is a function's running, or one of its waits: what --gain imagines made shorter.  The samples tell
 * what share each cost has of each kind of piece (wake_graph.h).
 */
#pragma once

#include "analysis/breakdown.h"
#include "analysis/gain/wake_graph.h"

/* The first cost stands for waits for input, and for sleeps that no sample explains. */
enum { COST_INPUT };

struct cost {
	label_id function, wait; /* the key; `wait` is 0 for running */
	double samples;
};

struct costs {
	const struct breakdown *breakdown;
	const struct wake_graph *graph;
	struct table list;

	/* For costs.c alone: */
	struct key_frames frames;
	struct table call_times, weights;
};

void costs_init(struct costs *costs, const struct breakdown *breakdown, const struct wake_graph *graph);
void costs_deinit(struct costs *costs);

/* Sets `shares`, by kind, to the share of that kind's time that goes to the cost. */
void costs_get_shares(const struct costs *costs, uint32_t cost, double *shares);
