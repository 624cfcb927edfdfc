/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/summary.h"

#include "base/clock.h"
#include "base/macros.h"

const struct summary_field summary_fields[] = {
	{ offsetof(struct summary, start_unix_us), false },
	{ offsetof(struct summary, rate_hz), false },
	{ offsetof(struct summary, timeless), false },
	{ offsetof(struct summary, duration_us), true },
	{ offsetof(struct summary, ticks), true },
	{ offsetof(struct summary, ticks_missed), true },
	{ offsetof(struct summary, ticks_late), true },
	{ offsetof(struct summary, ticks_thinned), true },
	{ offsetof(struct summary, processes), false },
	{ offsetof(struct summary, threads), false },
	{ offsetof(struct summary, samples), true },
	{ offsetof(struct summary, samples_lost), true },
	{ offsetof(struct summary, samples_truncated), true },
	{ offsetof(struct summary, interrupts), true },
	{ offsetof(struct summary, stopped_us), true },
	{ offsetof(struct summary, calls_restarted), true },
	{ offsetof(struct summary, calls_cut_short), true },
	{ offsetof(struct summary, perf_records_lost), true },
	{ offsetof(struct summary, self_cpu_us), true },
	{ offsetof(struct summary, self_peak_rss_kb), false },
	{ offsetof(struct summary, sampled_cpu_us), true },
	{ offsetof(struct summary, kernel_cpu_us), true },
	{ offsetof(struct summary, throttled_us), true },
	{ offsetof(struct summary, min_wait_us), false },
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
