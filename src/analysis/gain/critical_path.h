/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Two estimates of how much sooner a traced run would have ended if some of its pieces were shorter.
 *
 * The critical path runs back from a thread's last piece, and crosses to the waker at each wait that one
 * ended.  Shortening it ignores that another path would become the longest, so it errs high.  A replay finds
 * that next path, but keeps the recorded order of all wakes and every wait for CPU, so it errs low.
 */
#pragma once

#include "analysis/gain/wake_graph.h"

/* The mean of the paths of several threads. */
struct critical_path {
	double ns, cpu_wait_ns;
	double *kind_ns;   /* by kind; a wait for CPU also counts for the kind that had the CPU */
	double *thread_ns; /* by thread */
};

/* `ends` says, for each of the graph's threads, whether a path ends in it. */
void critical_path_init(struct critical_path *path, const struct wake_graph *graph, const bool *ends);
void critical_path_deinit(struct critical_path *path);

/* In both, `cuts` gives the share of its time that each kind loses.  They return the share of time saved. */

double critical_path_saving(const struct critical_path *path, const struct wake_graph *graph,
			    const double *cuts);

/* The smallest saving of any thread that is `linked`. */
double critical_path_replay(const struct wake_graph *graph, const bool *linked, const double *cuts);
