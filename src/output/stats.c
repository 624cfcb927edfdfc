/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/stats.h"

#include <inttypes.h>

static bool write_stats(FILE *out, const struct format_input *input, UNUSED struct error *error)
{
	const struct profile *profile = query_profile(input->query);
	/* clang-format off */
#define STAT(member) { #member, profile->summary.member }
	/* clang-format on */
	const struct {
		const char *key;
		int64_t value;
	} stats[] = {
		STAT(start_unix_us),	 STAT(duration_us),  STAT(rate_hz),	     STAT(ticks),
		STAT(ticks_missed),	 STAT(ticks_late),   STAT(ticks_thinned),    STAT(processes),
		STAT(threads),		 STAT(samples),	     STAT(samples_lost),     STAT(samples_truncated),
		STAT(interrupts),	 STAT(stopped_us),   STAT(calls_restarted),  STAT(calls_cut_short),
		STAT(perf_records_lost), STAT(self_cpu_us),  STAT(self_peak_rss_kb), STAT(sampled_cpu_us),
		STAT(kernel_cpu_us),	 STAT(throttled_us),
	};
#undef STAT
	int64_t rate_centihz = (int64_t)(100 * summary_rate_hz(&profile->summary) + 0.5);

	fputs("{\n", out);
	for (size_t i = 0; i < COUNT_OF(stats); i++)
		fprintf(out, "  \"%s\": %" PRId64 ",\n", stats[i].key, stats[i].value);
	/* %f would take its decimal point from the locale. */
	fprintf(out, "  \"rate_reached_hz\": %" PRId64 ".%02" PRId64 "\n}\n", rate_centihz / 100,
		rate_centihz % 100);
	return true;
}

const struct format stats_format = { .name = "stats", .write = write_stats };
