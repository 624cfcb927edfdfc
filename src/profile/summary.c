/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/summary.h"

#include "base/clock.h"
#include "base/macros.h"

#define FIELD(member) .name = #member, .offset = offsetof(struct summary, member)

const struct summary_field summary_fields[] = {
	{ FIELD(start_unix_us) },
	{ FIELD(rate_hz) },
	{ FIELD(timeless), .internal = true },
	{ FIELD(duration_us), .accrues = true },
	{ FIELD(ticks), .accrues = true },
	{ FIELD(ticks_missed), .accrues = true },
	{ FIELD(ticks_late), .accrues = true },
	{ FIELD(ticks_thinned), .accrues = true },
	{ FIELD(processes) },
	{ FIELD(threads) },
	{ FIELD(samples), .accrues = true },
	{ FIELD(samples_lost), .accrues = true },
	{ FIELD(samples_truncated), .accrues = true },
	{ FIELD(interrupts), .accrues = true },
	{ FIELD(stopped_us), .accrues = true },
	{ FIELD(calls_restarted), .accrues = true },
	{ FIELD(calls_cut_short), .accrues = true },
	{ FIELD(perf_records_lost), .accrues = true },
	{ FIELD(self_cpu_us), .accrues = true },
	{ FIELD(self_peak_rss_kb) },
	{ FIELD(sampled_cpu_us), .accrues = true },
	{ FIELD(kernel_cpu_us), .accrues = true },
	{ FIELD(throttled_us), .accrues = true },
	{ FIELD(min_wait_us), .internal = true },
	{ FIELD(attached), .internal = true },
	{ FIELD(waker_method), .internal = true },
	{ FIELD(wakers_sought_us), .accrues = true },
	{ FIELD(wakers_watched_us), .accrues = true },
	{ FIELD(wakers_found_us), .accrues = true },
};

const size_t summary_field_count = COUNT_OF(summary_fields);

_Static_assert(offsetof(struct summary, notes) - offsetof(struct summary, start_unix_us) ==
		       COUNT_OF(summary_fields) * sizeof(int64_t),
	       "a figure is missing from the table");

int64_t summary_get(const struct summary *summary, size_t field)
{
	return *(const int64_t *)((const char *)summary + summary_fields[field].offset);
}

void summary_set(struct summary *summary, size_t field, int64_t value)
{
	*(int64_t *)((char *)summary + summary_fields[field].offset) = value;
}

double summary_rate_hz(const struct summary *summary)
{
	return summary->duration_us > 0 ? (double)summary->ticks * US_PER_S / (double)summary->duration_us :
					  0;
}
