/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/conclusions.h"

static void add_remark(struct conclusions *conclusions, const char *text)
{
	if (text)
		array_push(&conclusions->list, (struct conclusion){ xstrdup(text), CONCLUSION_REMARK });
}

static void copy_findings(struct conclusions *conclusions, const struct findings *findings)
{
	array_each(finding, &findings->list) {
		struct conclusion conclusion = { xstrdup(finding->text), CONCLUSION_FINDING,
						 finding->spot.thread, finding->spot.activity };

		if (finding->kind == FINDING_DEADLOCK && finding->ongoing)
			conclusion.kind = CONCLUSION_DEADLOCK;
		array_push(&conclusions->list, conclusion);
	}
	add_remark(conclusions, findings->verdict);
	add_remark(conclusions, findings->advice);
	array_each(stall, &findings->stalls)
		array_push(&conclusions->stalls, *stall);
}

static void mark_busy(bool *idle, const struct history_data *data, thread_id thread)
{
	if (thread < data->index_of.count)
		idle[data->index_of.items[thread]] = false;
}

/* A thread that has a part in a finding, or is its cause, is not idle, however little of its time that is. */
static void copy_idleness(struct conclusions *conclusions, const struct breakdown *breakdown,
			  const struct findings *findings, const struct history_data *data)
{
	bool *idle = array_resize(&conclusions->idle, data->threads.count);

	for (size_t i = 0; i < data->threads.count; i++)
		idle[i] = breakdown_is_idle(breakdown, data->threads.items[i].id);
	array_each(finding, &findings->list) {
		const struct activity *link = profile_activity(breakdown->profile, finding->spot.activity);

		array_each(row, &finding->rows.rows)
			mark_busy(idle, data, (*row)->thread);
		for (; finding->cause_us && link->blocker;
		     link = profile_activity(breakdown->profile, link->cause))
			mark_busy(idle, data, link->blocker);
	}
}

void conclusions_update(struct conclusions *conclusions, struct query *query, const struct history_data *data,
			bool recent)
{
	const total_list *totals = recent ? &data->recent : &data->whole;
	struct conclusions fresh = { .recent = recent, .end_us = data->end_us };
	CLEANUP(breakdown_deinit) struct breakdown breakdown;
	CLEANUP(findings_deinit) struct findings findings;

	breakdown_init_part(&breakdown, query, totals->items, totals->count,
			    recent ? data->recent_since_us : data->since_us, data->end_us);
	findings_init(&findings, &breakdown);
	copy_findings(&fresh, &findings);
	copy_idleness(&fresh, &breakdown, &findings, data);
	conclusions_deinit(conclusions);
	*conclusions = fresh;
}

void conclusions_deinit(struct conclusions *conclusions)
{
	array_each(conclusion, &conclusions->list)
		free(conclusion->text);
	array_deinit(&conclusions->list);
	array_deinit(&conclusions->stalls);
	array_deinit(&conclusions->idle);
}
