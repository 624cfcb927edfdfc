/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/conditions.h"

#include "analysis/findings.h"

static char *find_held(const struct conditions *conditions, struct findings *findings)
{
	const struct stall *longest = findings->stalls.items;

	if (conditions->deadlock && findings->deadlocked)
		return xstrdup("there was a deadlock");
	if (conditions->hung && findings->hung)
		return xstrdup("work was hung");
	if (conditions->stall_us && findings->stalls.count && longest->length_us >= conditions->stall_us)
		return xasprintf("%s stalled for %s", wording_thread(&findings->wording, longest->thread),
				 text_duration(longest->length_us).text);
	return NULL;
}

char *conditions_check(const struct conditions *conditions, const struct profile *profile,
		       const struct query_options *options)
{
	struct query *query = query_create(profile, options);
	struct breakdown breakdown;
	struct findings findings;

	breakdown_init(&breakdown, query);
	findings_init(&findings, &breakdown);

	char *held = find_held(conditions, &findings);

	findings_deinit(&findings);
	breakdown_deinit(&breakdown);
	query_destroy(query);
	return held;
}
