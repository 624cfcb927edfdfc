/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/wait_list.h"

#include "analysis/label.h"
#include "ui/describe.h"
#include "ui/view.h"

enum { SHARE, TIME, LONGEST, WAIT, PLACE };

/* Of a call's resources, so many are always listed, and further ones while they have a fair share of it. */
enum { FIRST_RESOURCES = 3, FAIR_ONE_IN = 20 };

#define ANY_RESOURCE UINT32_MAX

static const struct column table[] = {
	[SHARE] = { "SHARE", 5, .figure = true, .sorts = true },
	[TIME] = { "TIME", 7, .min_screen = 60, .figure = true },
	[LONGEST] = { "LONGEST", 7, .min_screen = 44, .figure = true, .sorts = true },
	[WAIT] = { " WAIT", 12, .stretch = 3, .max_width = 70, .sorts = true },
	[PLACE] = { "HEAVIEST STACK", 14, .stretch = 1, .min_screen = 70 },
	{ 0 },
};

struct sum {
	uint32_t state;
	string_id call;
	label_id resource;

	uint32_t parent;    /* of a resource: the sum of its call */
	uint32_t resources; /* of a call: their number */
	int64_t us, longest_us;
	struct total heaviest;
};

void wait_list_deinit(struct wait_list *waits)
{
	list_deinit(&waits->list);
	array_deinit(&waits->rows);
	table_deinit(&waits->sums);
}

static struct sum *add_to_sum(struct wait_list *waits, struct sum key, const struct total *row)
{
	struct sum *sum = table_put(&waits->sums, &key, NULL);

	sum->us += row->us;
	sum->longest_us = MAX(sum->longest_us, row->longest_wait_us);
	if (row->us > sum->heaviest.us)
		sum->heaviest = *row;
	return sum;
}

static struct sum *sum_at(const struct wait_list *waits, uint32_t index)
{
	return table_at(&waits->sums, index);
}

static void add_row(struct wait_list *waits, struct query *query, const struct total *row)
{
	const struct activity *activity = profile_activity(query_profile(query), row->activity);
	struct sum key = { .state = activity->state, .call = activity->reason, .resource = ANY_RESOURCE };
	uint32_t parent = table_index(&waits->sums, add_to_sum(waits, key, row)), count = waits->sums.count;

	key.resource = query_awaited(query, row->activity);
	add_to_sum(waits, key, row)->parent = parent;
	sum_at(waits, parent)->resources += waits->sums.count - count;
}

static struct rank rank_of(const struct wait_list *waits, const struct scene *scene, uint32_t index)
{
	const struct sum *sum = sum_at(waits, index);
	size_t sort = waits->columns.sort;
	struct rank rank = { { sort == LONGEST ? sum->longest_us : 0, sort == WAIT ? 0 : sum->us },
			     NULL,
			     index };

	rank.text = sum->resource == ANY_RESOURCE ? label_of_wait(scene->profile, sum->heaviest.activity) :
						    query_text(scene->query, sum->resource);
	return rank;
}

static void list_sum(struct wait_list *waits, uint32_t index)
{
	const struct sum *sum = sum_at(waits, index);

	array_push(&waits->rows, index);
	list_add(&waits->list, view_mix(view_mix(view_mix(0, sum->state), sum->call), sum->resource));
}

static void list_call(struct wait_list *waits, uint32_t call, const rank_list *resources)
{
	size_t listed = 0;

	list_sum(waits, call);
	if (sum_at(waits, call)->resources == 1)
		return;
	array_each(rank, resources) {
		const struct sum *sum = sum_at(waits, rank->index);

		if (sum->parent == call &&
		    (listed++ < FIRST_RESOURCES || sum->us >= sum_at(waits, call)->us / FAIR_ONE_IN))
			list_sum(waits, rank->index);
	}
}

void wait_list_build(struct wait_list *waits, struct scene *scene)
{
	rank_list calls = { 0 }, resources = { 0 };

	waits->columns.table = table;
	table_deinit(&waits->sums);
	table_init(&waits->sums, offsetof(struct sum, parent), sizeof(struct sum));
	array_each(row, &scene->rows) {
		const struct activity *activity = profile_activity(scene->profile, row->activity);

		if (activity->state != STATE_RUNNING && scene_row_matches(scene, row->thread, row->activity))
			add_row(waits, scene->query, row);
	}
	for (uint32_t i = 0; i < waits->sums.count; i++) {
		if (sum_at(waits, i)->resource == ANY_RESOURCE)
			array_push(&calls, rank_of(waits, scene, i));
		else if (sum_at(waits, sum_at(waits, i)->parent)->resources > 1)
			array_push(&resources, rank_of(waits, scene, i));
	}
	ranks_sort(&calls);
	ranks_sort(&resources);
	waits->rows.count = 0;
	list_clear(&waits->list);
	array_each(call, &calls)
		list_call(waits, call->index, &resources);
	list_settle(&waits->list);
	array_deinit(&resources);
	array_deinit(&calls);
}

static void draw_wait(struct scene *scene, struct pen pen, const struct sum *sum)
{
	activity_id activity = sum->heaviest.activity;

	pen_take(&pen, 1);
	if (sum->resources == 1) {
		describe_wait(scene, &pen, activity);
	} else if (sum->resources) {
		describe_call(scene, &pen, activity);
		pen_printf(&pen, STYLE_FAINT, " on %s resources", text_count(sum->resources).text);
	} else {
		pen_take(&pen, 2);
		pen_put(&pen, STYLE_FAINT, sum->resource ? "" : "unknown");
		describe_resource(scene, &pen, activity);
	}
}

static void draw_row(const struct wait_list *waits, struct scene *scene, struct list_line line)
{
	const struct columns *columns = &waits->columns;
	const struct sum *sum = sum_at(waits, waits->rows.items[line.row]);
	struct pen place = columns_pen(columns, PLACE, line.pen);

	columns_put_figure(columns, SHARE, line.pen, sum->resources ? STYLE_BOLD : STYLE_PLAIN,
			   text_percent(sum->us, scene->us).text);
	columns_put_figure(columns, TIME, line.pen, STYLE_PLAIN, text_duration(sum->us).text);
	columns_put_figure(columns, LONGEST, line.pen, STYLE_PLAIN,
			   sum->longest_us ? text_duration(sum->longest_us).text : "");
	draw_wait(scene, columns_pen(columns, WAIT, line.pen), sum);
	if (sum->resources <= 1)
		describe_place(scene, &place, sum->heaviest.thread, sum->heaviest.activity);
}

void wait_list_draw(struct wait_list *waits, struct scene *scene, struct area area)
{
	columns_draw_heading(&waits->columns, &area);
	list_place(&waits->list, area);
	for (struct list_line line; list_next(&waits->list, &line);)
		draw_row(waits, scene, line);
	if (!waits->rows.count)
		describe_emptiness(scene, area);
}

struct subject wait_list_selection(const struct wait_list *waits, struct total *heaviest)
{
	const struct sum *sum = sum_at(waits, waits->rows.items[waits->list.cursor]);

	*heaviest = sum->heaviest;
	return (struct subject){ sum->resources ? SUBJECT_CALL : SUBJECT_RESOURCE, 0, heaviest->activity };
}
