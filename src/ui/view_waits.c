/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The Waits tab.  Its upper list has time by reason (usually a system call), and under each by resource.
 * Its lower list has the current deadlocks and the longest stalls.
 */
#include "analysis/label.h"
#include "ui/describe.h"
#include "ui/view.h"

enum { SUMS_SHARE, SUMS_TIME, SUMS_LONGEST, SUMS_WAIT, SUMS_STACK };

/* A reason's first 3 resources are always listed, and the others if they have 1/20 of its time. */
enum { FIRST_RESOURCES = 3, NOTABLE_RESOURCE_DIVISOR = 20 };

#define ANY_RESOURCE UINT32_MAX

static const struct list_column sum_columns[LIST_MAX_COLUMNS] = {
	[SUMS_SHARE] = { "SHARE", 5, .numeric = true, .sortable = true },
	[SUMS_TIME] = { "TIME", 7, .min_screen = 60, .numeric = true },
	[SUMS_LONGEST] = { "LONGEST", 7, .min_screen = 44, .numeric = true, .sortable = true },
	[SUMS_WAIT] = { " WAIT", 12, .stretch = 3, .max_width = 70, .sortable = true },
	[SUMS_STACK] = { "HEAVIEST STACK", 14, .stretch = 1, .min_screen = 70 },
};

/* The time of one reason, if `resource` is ANY_RESOURCE, or of one resource under it. */
struct wait_sum {
	uint32_t state;
	string_id reason;
	label_id resource;

	uint32_t parent;    /* for a resource: the index of its reason's sum */
	uint32_t resources; /* for a reason: how many it has */
	int64_t us, longest_us;
	struct total heaviest;
};

enum { STALLS_LENGTH, STALLS_START, STALLS_CLOCK, STALLS_THREAD, STALLS_WAIT, STALLS_WHERE };

enum { STALLS_SHOWN = 50, HEIGHT_FOR_BOTH_LISTS = 6 };

static const struct list_column stall_columns[LIST_MAX_COLUMNS] = {
	[STALLS_LENGTH] = { "STALL", 8, .numeric = true, .sortable = true },
	[STALLS_START] = { "AT", 7, .min_screen = 60, .numeric = true },
	[STALLS_CLOCK] = { "CLOCK", 13, .min_screen = 110, .numeric = true },
	[STALLS_THREAD] = { " THREAD", 13, .stretch = 1, .max_width = 18, .min_screen = 44 },
	[STALLS_WAIT] = { "WAIT", 10, .stretch = 9, .max_width = 60 },
	[STALLS_WHERE] = { "IN", 6, .stretch = 5, .min_screen = 70 },
};

struct stall_row {
	struct stall stall;
	bool deadlocked;
	uint32_t cycle;
};

struct waits_view {
	struct table sums;
	ARRAY(struct stall_row) entries;
	struct list upper, lower;
	bool stalls_focused; /* the selection is in the lower list */
};

static struct wait_sum *add_to_sum(struct waits_view *view, struct wait_sum key, const struct total *total)
{
	struct wait_sum *sum = table_put(&view->sums, &key, NULL);

	sum->us += total->us;
	sum->longest_us = MAX(sum->longest_us, total->longest_wait_us);
	if (total->us > sum->heaviest.us)
		sum->heaviest = *total;
	return sum;
}

static struct wait_sum *sum_at(const struct waits_view *view, uint32_t index)
{
	return table_at(&view->sums, index);
}

static void add_total(struct waits_view *view, const struct model *model, const struct total *total)
{
	const struct activity *activity = profile_activity(model->profile, total->activity);
	struct wait_sum key = { .state = activity->state,
				.reason = activity->reason,
				.resource = ANY_RESOURCE };
	uint32_t parent = table_index(&view->sums, add_to_sum(view, key, total)), count = view->sums.count;

	key.resource = model_awaited(model, total->activity);
	add_to_sum(view, key, total)->parent = parent;
	sum_at(view, parent)->resources += view->sums.count - count;
}

static struct list_entry entry_of(const struct waits_view *view, const struct model *model,
				  const struct wait_sum *sum)
{
	size_t sort = view->upper.sort_column;

	return (struct list_entry){
		.id = list_chain_id(list_chain_id(list_chain_id(0, sum->state), sum->reason), sum->resource),
		.item = sum,
		.keys = { sort == SUMS_LONGEST ? sum->longest_us : 0, sort == SUMS_WAIT ? 0 : sum->us },
		.name = sum->resource == ANY_RESOURCE ?
				label_of_wait(model->profile, sum->heaviest.activity) :
				query_text(model->query, sum->resource),
	};
}

static void list_resources(struct waits_view *view, const struct wait_sum *reason,
			   const list_entries *resources)
{
	size_t listed = 0;

	for (size_t i = 0; reason->resources > 1 && i < resources->count; i++) {
		const struct wait_sum *sum = resources->items[i].item;

		if (sum_at(view, sum->parent) == reason &&
		    (listed++ < FIRST_RESOURCES || sum->us >= reason->us / NOTABLE_RESOURCE_DIVISOR))
			array_push(&view->upper.rows, resources->items[i]);
	}
}

static void list_sums(struct waits_view *view, struct model *model)
{
	list_entries reasons = { 0 }, resources = { 0 };

	table_deinit(&view->sums);
	table_init(&view->sums, offsetof(struct wait_sum, parent), sizeof(struct wait_sum));
	array_each(total, &model->totals) {
		const struct activity *activity = profile_activity(model->profile, total->activity);

		if (activity->state != STATE_RUNNING &&
		    model_activity_matches(model, total->thread, total->activity))
			add_total(view, model, total);
	}
	table_each(const struct wait_sum, sum, &view->sums) {
		if (sum->resource == ANY_RESOURCE)
			array_push(&reasons, entry_of(view, model, sum));
		else if (sum_at(view, sum->parent)->resources > 1)
			array_push(&resources, entry_of(view, model, sum));
	}
	list_sort_entries(&reasons);
	list_sort_entries(&resources);
	list_clear(&view->upper, sum_columns);
	array_each(reason, &reasons) {
		array_push(&view->upper.rows, *reason);
		list_resources(view, reason->item, &resources);
	}
	list_restore_cursor(&view->upper);
	array_deinit(&resources);
	array_deinit(&reasons);
}

static void draw_wait(struct model *model, struct line line, const struct wait_sum *sum)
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

static void draw_sum(struct model *model, struct list_row row)
{
	const struct wait_sum *sum = row.item;
	struct line stack = list_cell(row, SUMS_STACK);

	list_put_number(row, SUMS_SHARE, sum->resources ? STYLE_BOLD : STYLE_PLAIN,
			text_percent(sum->us, model->us).text);
	list_put_number(row, SUMS_TIME, STYLE_PLAIN, text_duration(sum->us).text);
	list_put_number(row, SUMS_LONGEST, STYLE_PLAIN,
			sum->longest_us ? text_duration(sum->longest_us).text : "");
	draw_wait(model, list_cell(row, SUMS_WAIT), sum);
	if (sum->resources <= 1)
		describe_callers(model, &stack, sum->heaviest.thread, sum->heaviest.activity);
}

static bool is_shown(struct model *model, const struct stall *stall)
{
	/* While the view is paused, the profile gains waits and threads that the model lacks. */
	if (stall->start_us >= model->data.end_us || stall->thread >= model->data.index_of.count)
		return false;

	const struct thread_stats *stats = model_stats(model, stall->thread);
	bool running = profile_activity(model->profile, stall->activity)->state == STATE_RUNNING;

	/* A thread that is hidden as idle still has its stalls listed. */
	return (stats->shown || !model->settings.one_thread) && !(stall->ongoing && stats->deadlocked) &&
	       model->settings.states != (running ? SHOW_WAITING : SHOW_RUNNING) &&
	       model_activity_matches(model, stall->thread, stall->activity);
}

static void build(void *state, struct model *model)
{
	struct waits_view *view = state;

	list_sums(view, model);
	view->entries.count = 0;
	array_each(member, &model->data.deadlocks) {
		struct stall stall = { .thread = member->thread,
				       .activity = member->activity,
				       .start_us = member->since_us };

		array_push(&view->entries, (struct stall_row){ stall, true, member->cycle });
	}
	array_each(stall, &model->conclusions.stalls)
		if (view->entries.count < STALLS_SHOWN && is_shown(model, stall))
			array_push(&view->entries, (struct stall_row){ .stall = *stall });
	list_clear(&view->lower, stall_columns);
	array_each(entry, &view->entries) {
		uint32_t start_ms = entry->deadlocked ? 0 : (uint32_t)(entry->stall.start_us / US_PER_MS);

		list_add(&view->lower, (uint64_t)entry->stall.thread << 32 | start_ms, entry);
	}
	list_restore_cursor(&view->lower);
	view->stalls_focused = view->entries.count && (view->stalls_focused || !view->upper.rows.count);
}

/* An ongoing wait has ">" before its length. */
static void draw_stall(struct model *model, struct list_row row)
{
	const struct stall_row *entry = row.item;
	const struct stall *stall = &entry->stall;
	struct line line = list_cell(row, STALLS_THREAD);
	char length[40];

	snprintf(length, sizeof(length), "%s%s", stall->ongoing ? ">" : "",
		 text_duration(stall->length_us).text);
	list_put_number(row, STALLS_LENGTH, entry->deadlocked ? STYLE_ALERT : STYLE_BOLD,
			entry->deadlocked ? "deadlock" : length);
	list_put_number(row, STALLS_START, STYLE_PLAIN, text_duration(stall->start_us).text);
	list_put_number(row, STALLS_CLOCK, STYLE_FAINT, wording_clock(model->profile, stall->start_us).text);
	line_take(&line, 1);
	line_fit(&line, STYLE_PLAIN, describe_thread(model, stall->thread), TEXT_CUT_MIDDLE);
	line = list_cell(row, STALLS_WAIT);
	describe_wait(model, &line, stall->activity);
	line = list_cell(row, STALLS_WHERE);
	describe_callers(model, &line, stall->thread, stall->activity);
}

/* Returns the drilldown for the selected row, and in `example` a thread and an activity of that row. */
static struct drilldown selection(const struct waits_view *view, struct total *example)
{
	if (!view->stalls_focused) {
		const struct wait_sum *sum = list_selected(&view->upper);

		*example = sum->heaviest;
		return (struct drilldown){ sum->resources ? DRILL_REASON : DRILL_RESOURCE, 0,
					   example->activity };
	}

	const struct stall_row *entry = list_selected(&view->lower);

	*example = (struct total){ .thread = entry->stall.thread, .activity = entry->stall.activity };
	if (entry->deadlocked)
		return (struct drilldown){ DRILL_DEADLOCK, entry->cycle, 0 };
	return (struct drilldown){ DRILL_STALL, example->thread, example->activity };
}

/* Stalls get up to 2/5 of the lines, and any that are spare.  On a short screen the focused list gets all. */
static int height_of_stalls(const struct waits_view *view, int height)
{
	int spare = height - 1 - (int)MIN(MAX(view->upper.rows.count, 1), (size_t)height);

	if (height < HEIGHT_FOR_BOTH_LISTS || !view->entries.count)
		return view->stalls_focused ? height : 0;
	return MAX(spare, MIN((int)view->entries.count + 1, height * 2 / 5));
}

static void draw(void *state, struct model *model, struct area area)
{
	struct waits_view *view = state;
	struct area details = describe_take_chain_details(&area);
	struct area lower = area_take_bottom(&area, height_of_stalls(view, area.height));
	struct total example;

	view->upper.unfocused = view->stalls_focused;
	view->lower.unfocused = !view->stalls_focused;
	for (struct list_row row = list_draw(&view->upper, area); list_next_row(&row);)
		draw_sum(model, row);
	if (!view->upper.rows.count)
		describe_empty_view(model, view->upper.area);
	for (struct list_row row = list_draw(&view->lower, lower); list_next_row(&row);)
		draw_stall(model, row);
	if (view->stalls_focused || view->upper.rows.count) {
		selection(view, &example);
		describe_chain_details(model, details, example.thread, example.activity);
	}
}

/* Whether the input moves the selection from one list to the other. */
static bool changes_focus(const struct waits_view *view, struct input input)
{
	enum action action = keys_action(input.key);

	if (!view->entries.count || !view->upper.rows.count)
		return false;
	if (input.key == INPUT_CLICK)
		return view->lower.area.height && view->stalls_focused != (input.y >= view->lower.area.top);
	if (view->stalls_focused)
		return action == ACTION_LEFT || action == ACTION_HOME ||
		       (action == ACTION_UP && !view->lower.cursor);
	return action == ACTION_RIGHT || action == ACTION_END ||
	       (action == ACTION_DOWN && view->upper.cursor + 1 == view->upper.rows.count);
}

static enum action press(void *state, struct model *model, struct input input)
{
	struct waits_view *view = state;
	bool crossing = changes_focus(view, input);
	enum action action = keys_action(input.key);
	struct total example;

	if (list_press_sort(&view->upper, input)) {
		list_sums(view, model);
		return ACTION_NONE;
	}
	view->stalls_focused ^= crossing;
	if (crossing && (action == ACTION_UP || action == ACTION_DOWN))
		input.key = action == ACTION_UP ? INPUT_END : INPUT_HOME;
	action = list_press(view->stalls_focused ? &view->lower : &view->upper, input);
	if (action == ACTION_OPEN)
		model->drilldown = selection(view, &example);
	return crossing ? ACTION_NONE : action;
}

static void deinit(void *state)
{
	struct waits_view *view = state;

	list_deinit(&view->lower);
	array_deinit(&view->entries);
	list_deinit(&view->upper);
	table_deinit(&view->sums);
}

static const struct key_hints hints = { .actions = { ACTION_OPEN, ACTION_FILTER, ACTION_SORT, ACTION_PAUSE,
						     ACTION_WAKERS, ACTION_WINDOW, ACTION_SAVE, ACTION_IDLE,
						     ACTION_RESET, ACTION_LINES },
					.open_label = "Stacks" };

const struct view view_waits = { "Waits", &hints, &view_stacks, sizeof(struct waits_view),
				 build,	  draw,	  press,	deinit };
