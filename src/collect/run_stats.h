/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The figures of a run that come from the operating system and not from samples. */
#pragma once

#include "profile/profile.h"
#include "sampler/sampler.h"

struct run_stats {
	struct cgroup *cgroup; /* the target, or NULL */
	struct cgroup_limits *limits;
	int64_t own_due_ns, cgroups_due_ns;
};

void run_stats_init(struct run_stats *stats, const struct sampler_targets *targets);

/* Accepts a zeroed struct. */
void run_stats_deinit(struct run_stats *stats);

/* The next three are for the thread that writes the profile. */

/* Call it often: it reads only what is due. */
void run_stats_update(struct run_stats *stats, struct profile *profile);

/* wprof's own CPU time and memory so far. */
void run_stats_update_own(struct profile *profile);

/* Takes the last figures, and adds notes if the ticks were too few, too late or too thin to be trusted. */
void run_stats_finish(struct run_stats *stats, struct profile *profile, int64_t target_cpu_us);
