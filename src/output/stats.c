/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "output/stats.h"

#include <inttypes.h>

static bool write_stats(FILE *out, const struct format_input *input, UNUSED struct error *error)
{
	const struct summary *summary = &query_profile(input->query)->summary;
	int64_t rate_centihz = (int64_t)(100 * summary_rate_hz(summary) + 0.5);

	fputs("{\n", out);
	for (size_t i = 0; i < summary_field_count; i++)
		if (!summary_fields[i].internal)
			fprintf(out, "  \"%s\": %" PRId64 ",\n", summary_fields[i].name,
				summary_get(summary, i));
	/* %f would take its decimal point from the locale. */
	fprintf(out, "  \"rate_reached_hz\": %" PRId64 ".%02" PRId64 "\n}\n", rate_centihz / 100,
		rate_centihz % 100);
	return true;
}

const struct format stats_format = { .name = "stats", .write = write_stats };
