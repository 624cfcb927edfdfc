/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "collect/run_stats.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/text.h"
#include "process/cgroup.h"

#define OWN_INTERVAL_NS (250 * NS_PER_MS)
#define CGROUPS_INTERVAL_NS NS_PER_S

/* Of a cgroup's members, at most this many are asked for their CPU limits each time. */
enum { MAX_LIMIT_MEMBERS = 64 };

/* A problem is worth a note if it affects at least one tick in NOTABLE_DIVISOR, and NOTABLE_TICKS in all. */
enum { NOTABLE_DIVISOR = 10, NOTABLE_TICKS = 10 };

static void watch_members(struct run_stats *stats)
{
	pid_list members = { 0 };

	if (stats->cgroup)
		cgroup_list(stats->cgroup, &members);
	for (size_t i = 0; i < members.count; i += members.count / MAX_LIMIT_MEMBERS + 1)
		cgroup_limits_add_process(stats->limits, members.items[i]);
	array_deinit(&members);
}

void run_stats_init(struct run_stats *stats, const struct sampler_targets *targets)
{
	*stats = (struct run_stats){ targets->cgroup, cgroup_limits_create(NULL) };
	array_each(pid, targets->pids)
		cgroup_limits_add_process(stats->limits, *pid);
}

void run_stats_deinit(struct run_stats *stats)
{
	cgroup_limits_destroy(stats->limits);
}

void run_stats_update_own(struct profile *profile)
{
	struct summary figures = profile->summary;
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	figures.self_cpu_us = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_US;
	figures.self_peak_rss_kb = usage.ru_maxrss;
	profile_set_figures(profile, &figures);
}

/* A target cgroup's own count of CPU time, where it has one, replaces `target_cpu_us`. */
static void update_cgroups(struct run_stats *stats, struct profile *profile, int64_t target_cpu_us)
{
	struct summary figures = profile->summary;

	watch_members(stats);
	figures.throttled_us = cgroup_limits_throttled_us(stats->limits);
	figures.kernel_cpu_us = (stats->cgroup ? cgroup_cpu_us(stats->cgroup) : 0) ?: target_cpu_us;
	profile_set_figures(profile, &figures);
}

void run_stats_update(struct run_stats *stats, struct profile *profile)
{
	int64_t now_ns = clock_now_ns();

	if (now_ns >= stats->own_due_ns) {
		stats->own_due_ns = now_ns + OWN_INTERVAL_NS;
		run_stats_update_own(profile);
	}
	if (now_ns >= stats->cgroups_due_ns) {
		stats->cgroups_due_ns = now_ns + CGROUPS_INTERVAL_NS;
		update_cgroups(stats, profile, 0);
	}
}

static bool is_notable(int64_t part, int64_t whole)
{
	return part >= NOTABLE_TICKS && part * NOTABLE_DIVISOR >= whole;
}

void run_stats_finish(struct run_stats *stats, struct profile *profile, int64_t target_cpu_us)
{
	update_cgroups(stats, profile, target_cpu_us);

	const struct summary summary = profile->summary;
	int64_t due = summary.ticks + summary.ticks_missed;

	if (is_notable(summary.ticks_missed, due))
		profile_add_notef(
			profile,
			"%s of the ticks could not be taken; the totals still hold, on fewer samples",
			text_percent(summary.ticks_missed, due).text);
	if (is_notable(summary.ticks_late, summary.ticks))
		profile_add_notef(profile,
				  "%s of the ticks came late, which can hide short bursts of work; "
				  "wprof keeps better time as root, or with a real-time limit (ulimit -r 1)",
				  text_percent(summary.ticks_late, summary.ticks).text);
	if (is_notable(summary.ticks_thinned, summary.ticks))
		profile_add_notef(
			profile,
			"to stay cheap, %s of the ticks sampled only some of the active threads, in turn; "
			"the totals still hold",
			text_percent(summary.ticks_thinned, summary.ticks).text);
	if (is_notable(summary.perf_records_lost, summary.samples))
		profile_add_notef(profile,
				  "%" PRId64
				  " perf samples did not fit their buffers; their time went to earlier ones",
				  summary.perf_records_lost);
}
