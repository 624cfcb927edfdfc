/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/wait_list.h"

#include "analysis/label.h"
#include "ui/describe.h"

enum { WAIT_LIST_SHARE, WAIT_LIST_TIME, WAIT_LIST_LONGEST, WAIT_LIST_WAIT, WAIT_LIST_STACK };

/* A reason's first 3 resources are always listed, and the others if they have 1/20 of its time. */
enum { FIRST_RESOURCES = 3, NOTABLE_RESOURCE_DIVISOR = 20 };

#define ANY_RESOURCE UINT32_MAX

static const struct list_column columns[LIST_MAX_COLUMNS] = {
	[WAIT_LIST_SHARE] = { "SHARE", 5, .numeric = true, .sortable = true },
	[WAIT_LIST_TIME] = { "TIME", 7, .min_screen = 60, .numeric = true },
	[WAIT_LIST_LONGEST] = { "LONGEST", 7, .min_screen = 44, .numeric = true, .sortable = true },
	[WAIT_LIST_WAIT] = { " WAIT", 12, .stretch = 3, .max_width = 70, .sortable = true },
	[WAIT_LIST_STACK] = { "HEAVIEST STACK", 14, .stretch = 1, .min_screen = 70 },
};

/* The time of one reason, if `resource` is ANY_RESOURCE, or of one resource under it. */
struct wait_list_sum {
	uint32_t state;
	string_id reason;
	label_id resource;

	uint32_t parent;    /* for a resource: the index of its reason's sum */
	uint32_t resources; /* for a reason: how many it has */
	int64_t us, longest_us;
	struct total heaviest;
};

void wait_list_deinit(struct wait_list *waits)
{
	list_deinit(&waits->list);
	table_deinit(&waits->sums);
}

static struct wait_list_sum *add_to_sum(struct wait_list *waits, struct wait_list_sum key,
					const struct total *total)
{
	struct wait_list_sum *sum = table_put(&waits->sums, &key, NULL);

	sum->us += total->us;
	sum->longest_us = MAX(sum->longest_us, total->longest_wait_us);
	if (total->us > sum->heaviest.us)
		sum->heaviest = *total;
	return sum;
}

static struct wait_list_sum *sum_at(const struct wait_list *waits, uint32_t index)
{
	return table_at(&waits->sums, index);
}

static void add_total(struct wait_list *waits, struct query *query, const struct total *total)
{
	const struct activity *activity = profile_activity(query_profile(query), total->activity);
	struct wait_list_sum key = { .state = activity->state,
				     .reason = activity->reason,
				     .resource = ANY_RESOURCE };
	uint32_t parent = table_index(&waits->sums, add_to_sum(waits, key, total)), count = waits->sums.count;

	key.resource = query_awaited(query, total->activity);
	add_to_sum(waits, key, total)->parent = parent;
	sum_at(waits, parent)->resources += waits->sums.count - count;
}

static struct list_entry entry_of(const struct wait_list *waits, const struct model *model,
				  const struct wait_list_sum *sum)
{
	size_t sort = waits->list.sort_column;

	return (struct list_entry){
		.id = list_chain_id(list_chain_id(list_chain_id(0, sum->state), sum->reason), sum->resource),
		.item = sum,
		.keys = { sort == WAIT_LIST_LONGEST ? sum->longest_us : 0,
			  sort == WAIT_LIST_WAIT ? 0 : sum->us },
		.name = sum->resource == ANY_RESOURCE ?
				label_of_wait(model->profile, sum->heaviest.activity) :
				query_text(model->query, sum->resource),
	};
}

static void list_resources(struct wait_list *waits, const struct wait_list_sum *reason,
			   const list_entries *resources)
{
	size_t listed = 0;

	for (size_t i = 0; reason->resources > 1 && i < resources->count; i++) {
		const struct wait_list_sum *sum = resources->items[i].item;

		if (sum_at(waits, sum->parent) == reason &&
		    (listed++ < FIRST_RESOURCES || sum->us >= reason->us / NOTABLE_RESOURCE_DIVISOR))
			array_push(&waits->list.rows, resources->items[i]);
	}
}

void wait_list_build(struct wait_list *waits, struct model *model)
{
	list_entries reasons = { 0 }, resources = { 0 };

	table_deinit(&waits->sums);
	table_init(&waits->sums, offsetof(struct wait_list_sum, parent), sizeof(struct wait_list_sum));
	array_each(total, &model->totals) {
		const struct activity *activity = profile_activity(model->profile, total->activity);

		if (activity->state != STATE_RUNNING &&
		    model_activity_matches(model, total->thread, total->activity))
			add_total(waits, model->query, total);
	}
	table_each(const struct wait_list_sum, sum, &waits->sums) {
		if (sum->resource == ANY_RESOURCE)
			array_push(&reasons, entry_of(waits, model, sum));
		else if (sum_at(waits, sum->parent)->resources > 1)
			array_push(&resources, entry_of(waits, model, sum));
	}
	list_sort_entries(&reasons);
	list_sort_entries(&resources);
	list_clear(&waits->list, columns);
	array_each(reason, &reasons) {
		array_push(&waits->list.rows, *reason);
		list_resources(waits, reason->item, &resources);
	}
	list_restore_cursor(&waits->list);
	array_deinit(&resources);
	array_deinit(&reasons);
}

static void draw_wait(struct model *model, struct line line, const struct wait_list_sum *sum)
{
	activity_id activity = sum->heaviest.activity;

	line_take(&line, 1);
	if (sum->resources == 1) {
		describe_wait(model, &line, activity);
	} else if (sum->resources) {
		describe_reason(model, &line, activity);
		line_printf(&line, STYLE_FAINT, " on %s resources", text_count(sum->resources).text);
	} else {
		line_take(&line, 2);
		line_put(&line, STYLE_FAINT, sum->resource ? "" : "unknown");
		describe_resource(model, &line, activity);
	}
}

static void draw_row(struct model *model, struct list_row row)
{
	const struct wait_list_sum *sum = row.item;
	struct line stack = list_cell(row, WAIT_LIST_STACK);

	list_put_number(row, WAIT_LIST_SHARE, sum->resources ? STYLE_BOLD : STYLE_PLAIN,
			text_percent(sum->us, model->us).text);
	list_put_number(row, WAIT_LIST_TIME, STYLE_PLAIN, text_duration(sum->us).text);
	list_put_number(row, WAIT_LIST_LONGEST, STYLE_PLAIN,
			sum->longest_us ? text_duration(sum->longest_us).text : "");
	draw_wait(model, list_cell(row, WAIT_LIST_WAIT), sum);
	if (sum->resources <= 1)
		describe_callers(model, &stack, sum->heaviest.thread, sum->heaviest.activity);
}

void wait_list_draw(struct wait_list *waits, struct model *model, struct area area)
{
	for (struct list_row row = list_draw(&waits->list, area); list_next_row(&row);)
		draw_row(model, row);
	if (!waits->list.rows.count)
		describe_empty_view(model, waits->list.area);
}

struct drilldown wait_list_selection(const struct wait_list *waits, struct total *heaviest)
{
	const struct wait_list_sum *sum = list_selected(&waits->list);

	*heaviest = sum->heaviest;
	return (struct drilldown){ sum->resources ? DRILL_REASON : DRILL_RESOURCE, 0, heaviest->activity };
}
