/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/pprof_values.h"

#include "base/clock.h"
#include "base/text.h"

static struct pprof_type read_type(struct pprof_index *index, struct proto_bytes bytes)
{
	uint64_t values[VALUE_TYPE_UNIT + 1];

	pprof_index_varints(index, bytes, values, COUNT_OF(values));
	return (struct pprof_type){ pprof_index_text(index, values[VALUE_TYPE_NAME]),
				    pprof_index_text(index, values[VALUE_TYPE_UNIT]) };
}

/* 0 if it is no unit of time. */
static int64_t unit_ns(const char *unit)
{
	static const char *const names[][2] = { { "nanosecond*", "ns" },
						{ "microsecond*", "us" },
						{ "millisecond*", "ms" },
						{ "second*", "s" } };
	int64_t ns = 1;

	for (size_t i = 0; i < COUNT_OF(names); i++, ns *= 1000)
		if (text_glob(names[i][0], unit) || strcmp(names[i][1], unit) == 0)
			return ns;
	return 0;
}

static int64_t period_ns(struct pprof_index *index)
{
	uint64_t period = index->numbers[PROFILE_PERIOD];

	return index->period_type.at && period <= INT32_MAX ?
		       (int64_t)period * unit_ns(read_type(index, index->period_type).unit) :
		       0;
}

struct pprof_values pprof_values_choose(struct pprof_index *index, int64_t us_per_sample)
{
	struct pprof_values values = { -1, -1, -1, .period_ns = period_ns(index) };
	int count = (int)index->sample_types.count;
	bool has_wall = false;

	index->damaged |= !count;
	for (int i = 0; i < count; i++) {
		struct pprof_type type = values.last = read_type(index, index->sample_types.items[i]);
		int64_t ns = unit_ns(type.unit);

		if (ns && !has_wall) {
			values.time_at = i;
			values.time_ns = ns;
			values.is_delay = strcmp(type.name, "delay") == 0;
			has_wall = strcmp(type.name, "wall") == 0;
		}
		if (ns && strcmp(type.name, "cpu") == 0) {
			values.cpu_at = i;
			values.cpu_ns = ns;
		}
		if ((text_glob("sample*", type.name) || count == 1) && strcmp(type.unit, "count") == 0)
			values.count_at = i;
	}
	if (values.time_at < 0 && values.count_at >= 0) {
		values.time_at = values.count_at;
		values.time_ns = us_per_sample > 1 ? us_per_sample * NS_PER_US : values.period_ns;
	}
	values.is_own = count == 3 && strcmp(values.last.name, "wall") == 0;
	return values;
}
