/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/incidents.h"

#include "analysis/findings.h"
#include "base/clock.h"

/* As in the finding of that name. */
#define HUNG_US (2 * US_PER_S)

static bool is_long_enough(const struct conditions *conditions, int64_t length_us, bool is_wait)
{
	return (conditions->stall_us && length_us >= conditions->stall_us) ||
	       (conditions->hung && is_wait && length_us >= HUNG_US);
}

static bool meets(const struct conditions *conditions, const struct finding *finding)
{
	if (finding->kind == FINDING_DEADLOCK && conditions->deadlock)
		return true;
	return is_long_enough(conditions, finding->length_us, !finding->stall || !finding->stall->turn);
}

static char *describe(struct wording *wording, const struct stall *stall)
{
	const char *place = wording_place(wording, &stall->spot);

	return xasprintf("%s stalled for %s%s: %s%s%s.", wording_thread(wording, stall->thread),
			 text_duration(stall->length_us).text, stall->ongoing ? " so far" : "",
			 wording_doing(wording, stall->activity), *place ? ", " : "", place);
}

incident_list incidents_find(const struct conditions *conditions, const struct profile *profile,
			     const struct query_options *options)
{
	struct query_options shown = *options;

	shown.for_people = true;

	struct query *query = query_create(profile, &shown);
	incident_list incidents = { 0 };
	struct breakdown breakdown;
	struct findings findings;

	breakdown_init(&breakdown, query);
	findings_init(&findings, &breakdown);
	array_each(finding, &findings.list)
		if (meets(conditions, finding))
			array_push(&incidents, (struct incident){ finding->start_us, finding->length_us,
								  finding->ongoing, xstrdup(finding->text) });
	array_each(stall, &findings.stalls)
		if (is_long_enough(conditions, stall->length_us, !stall->turn))
			array_push(&incidents,
				   (struct incident){ stall->start_us, stall->length_us, stall->ongoing,
						      describe(&findings.wording, stall) });
	if (conditions->deadlock && findings.deadlocked && !incidents.count)
		array_push(&incidents, (struct incident){ .text = xstrdup("There was a deadlock.") });
	findings_deinit(&findings);
	breakdown_deinit(&breakdown);
	query_destroy(query);
	return incidents;
}

void incidents_deinit(incident_list *incidents)
{
	array_each(incident, incidents)
		free(incident->text);
	array_deinit(incidents);
}
