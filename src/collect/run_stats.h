/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The figures of a run that come from the operating system and not from samples.  For the main thread. */
#pragma once

#include "cli/targets.h"
#include "profile/profile.h"

/* wprof's own CPU time and memory so far. */
void run_stats_update_own(struct profile *profile);

/* What the targets' cgroups tell. */
void run_stats_update_cgroups(struct profile *profile, struct targets *targets);

/* At the end: warns if the ticks were too few, too late or too thin to be taken at face value. */
void run_stats_judge_ticks(struct profile *profile);
