/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/run_stats.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/collector.h"
#include "process/cgroup.h"

/* A shortfall is worth a warning from one tick in so many, and from so many ticks. */
enum { NOTABLE_PART = 10, NOTABLE_TICKS = 10 };

void run_stats_update_own(struct profile *profile)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	PROFILE_READING(profile);
	profile->summary.self_cpu_us = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_US;
	profile->summary.self_peak_rss_kb = usage.ru_maxrss;
}

void run_stats_update_cgroups(struct profile *profile, struct targets *targets)
{
	targets_watch_limits(targets);

	int64_t throttled_us = cgroup_limits_throttled_us(targets->limits);
	int64_t cpu_us = targets->cgroup ? cgroup_cpu_us(targets->cgroup) : 0;

	PROFILE_READING(profile);
	profile->summary.throttled_us = throttled_us;
	if (cpu_us)
		profile->summary.kernel_cpu_us = cpu_us;
}

static bool is_notable(int64_t part, int64_t whole)
{
	return part >= NOTABLE_TICKS && part * NOTABLE_PART >= whole;
}

void run_stats_judge_ticks(struct profile *profile)
{
	PROFILE_READING(profile);
	struct summary summary = profile->summary;

	int64_t due = summary.ticks + summary.ticks_missed;

	if (is_notable(summary.ticks_missed, due))
		collector_note(profile,
			       "%s of the ticks could not be taken; the totals still hold, on fewer samples",
			       text_percent(summary.ticks_missed, due).text);
	if (is_notable(summary.ticks_late, summary.ticks))
		collector_note(profile,
			       "%s of the ticks came late, which can hide short bursts of work; "
			       "wprof keeps better time as root, or with a real-time limit (ulimit -r 1)",
			       text_percent(summary.ticks_late, summary.ticks).text);
	if (is_notable(summary.ticks_thinned, summary.ticks))
		collector_note(
			profile,
			"to stay cheap, %s of the ticks sampled only some of the active threads, in turn; "
			"the totals still hold",
			text_percent(summary.ticks_thinned, summary.ticks).text);
	if (summary.perf_records_lost)
		collector_note(profile,
			       "%" PRId64
			       " perf samples did not fit their buffers; their time went to earlier ones",
			       summary.perf_records_lost);
}
