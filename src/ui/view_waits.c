/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The Waits tab: a wait_list, and below it the current deadlocks and the longest single waits (stalls). */
#include "analysis/stalls.h"
#include "ui/describe.h"
#include "ui/view.h"
#include "ui/wait_list.h"

enum { STALLS_LENGTH, STALLS_START, STALLS_THREAD, STALLS_WAIT, STALLS_WHERE };

/* Many more stalls are asked for than are shown, since the view's own filters then drop some. */
enum { STALLS_QUERIED = 1000, STALLS_SHOWN = 50 };

static const struct list_column columns[LIST_MAX_COLUMNS] = {
	[STALLS_LENGTH] = { "STALL", 8, .numeric = true },
	[STALLS_START] = { "AT", 7, .min_screen = 60, .numeric = true },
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
	struct wait_list waits;
	ARRAY(struct stall_row) entries;
	struct list list;
	bool stalls_focused; /* the selection is in the lower list */
};

static void fill_list(struct waits_view *view)
{
	list_clear(&view->list, columns);
	array_each(entry, &view->entries) {
		uint32_t start_ms = entry->deadlocked ? 0 : (uint32_t)(entry->stall.start_us / US_PER_MS);

		list_add(&view->list, (uint64_t)entry->stall.thread << 32 | start_ms, entry);
	}
	list_restore_cursor(&view->list);
}

static bool is_shown(struct model *model, const struct stall *stall)
{
	/* While the view is paused, the profile gains waits and threads that the model lacks. */
	if (stall->start_us >= model->data.end_us || stall->thread >= model->data.index_of.count)
		return false;

	const struct thread_stats *stats = model_stats(model, stall->thread);

	return stats->shown && !(stall->ongoing && stats->deadlocked) &&
	       model_activity_matches(model, stall->thread, stall->activity);
}

/* A wait ends when its thread exits, but one that lasted to the end of the run still counts as ongoing. */
static bool is_ongoing(const struct model *model, const struct stall *stall)
{
	int64_t end_us = stall->start_us + stall->length_us;

	return stall->ongoing && (model->profile->statuses.items[stall->thread].now ||
				  end_us + stalls_precision_us(model->profile) >= model->data.end_us);
}

static void add_stalls(struct waits_view *view, struct model *model)
{
	const struct history_data *data = &model->data;
	stall_list stalls = { 0 };

	idleness_update(model->idleness);
	stalls_find(model->filter_query, model->idleness,
		    model->settings.recent ? data->recent_since_us : data->since_us, STALLS_QUERIED, &stalls);
	array_each(stall, &stalls) {
		stall->length_us = MIN(stall->length_us, data->end_us - stall->start_us);
		stall->ongoing = is_ongoing(model, stall);
		if (view->entries.count < STALLS_SHOWN && is_shown(model, stall))
			array_push(&view->entries, (struct stall_row){ .stall = *stall });
	}
	array_deinit(&stalls);
}

static void build(void *state, struct model *model)
{
	struct waits_view *view = state;

	wait_list_build(&view->waits, model);
	view->entries.count = 0;
	array_each(member, &model->data.deadlocks) {
		struct stall stall = { .thread = member->thread,
				       .activity = member->activity,
				       .start_us = member->since_us };

		array_push(&view->entries, (struct stall_row){ stall, true, member->cycle });
	}
	if (model->settings.states != SHOW_RUNNING)
		add_stalls(view, model);
	fill_list(view);
	view->stalls_focused = view->entries.count && (view->stalls_focused || !view->waits.list.rows.count);
}

/* An ongoing wait has ">" before its length.  One that looks like a wait for work is faint. */
static void draw_row(struct model *model, struct list_row row)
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
	line_take(&line, 1);
	line_fit(&line, STYLE_PLAIN, describe_thread(model, stall->thread), TEXT_CUT_MIDDLE);
	line = list_cell(row, STALLS_WAIT);
	describe_wait(model, &line, stall->activity);
	line = list_cell(row, STALLS_WHERE);
	describe_callers(model, &line, stall->thread, stall->activity);
	if (stall->idle)
		line_restyle(row.line, STYLE_FAINT);
}

/* Returns the drilldown for the selected row, and in `example` a thread and an activity of that row. */
static struct drilldown selection(const struct waits_view *view, struct total *example)
{
	if (!view->stalls_focused)
		return wait_list_selection(&view->waits, example);

	const struct stall_row *entry = list_selected(&view->list);

	*example = (struct total){ .thread = entry->stall.thread, .activity = entry->stall.activity };
	if (entry->deadlocked)
		return (struct drilldown){ DRILL_DEADLOCK, entry->cycle, 0 };
	return (struct drilldown){ DRILL_STALL, example->thread, example->activity };
}

/* Each list gets the lines that the other does not need.  On a short screen the focused one gets all. */
static int height_of_stalls(const struct waits_view *view, int height)
{
	int spare = height - 1 - (int)MIN(MAX(view->waits.list.rows.count, 1), (size_t)height);

	if (height < 6 || !view->entries.count)
		return view->stalls_focused ? height : 0;
	return MAX(spare, MIN((int)view->entries.count + 1, height * 2 / 5));
}

static void draw(void *state, struct model *model, struct area area)
{
	struct waits_view *view = state;
	struct area details = describe_take_chain_details(&area);
	struct area lower = area_take_bottom(&area, height_of_stalls(view, area.height));
	struct total example;

	view->waits.list.unfocused = view->stalls_focused;
	view->list.unfocused = !view->stalls_focused;
	wait_list_draw(&view->waits, model, area);
	for (struct list_row row = list_draw(&view->list, lower); list_next_row(&row);)
		draw_row(model, row);
	if (view->stalls_focused || view->waits.list.rows.count) {
		selection(view, &example);
		describe_chain_details(model, details, example.thread, example.activity);
	}
}

/* Whether the input moves the selection from one list to the other. */
static bool changes_focus(const struct waits_view *view, struct input input)
{
	enum action action = keys_action(input.key);

	if (!view->entries.count || !view->waits.list.rows.count)
		return false;
	if (input.key == INPUT_CLICK)
		return view->list.area.height && view->stalls_focused != (input.y >= view->list.area.top);
	if (view->stalls_focused)
		return action == ACTION_LEFT || action == ACTION_HOME ||
		       (action == ACTION_UP && !view->list.cursor);
	return action == ACTION_RIGHT || action == ACTION_END ||
	       (action == ACTION_DOWN && view->waits.list.cursor + 1 == view->waits.list.rows.count);
}

static enum action press(void *state, struct model *model, struct input input)
{
	struct waits_view *view = state;
	bool crossing = changes_focus(view, input);
	enum action action = keys_action(input.key);
	struct total example;

	if (list_press_sort(&view->waits.list, input)) {
		wait_list_build(&view->waits, model);
		return ACTION_NONE;
	}
	view->stalls_focused ^= crossing;
	if (crossing && (action == ACTION_UP || action == ACTION_DOWN))
		input.key = action == ACTION_UP ? INPUT_END : INPUT_HOME;
	action = list_press(view->stalls_focused ? &view->list : &view->waits.list, input);
	if (action == ACTION_OPEN)
		model->drilldown = selection(view, &example);
	return crossing ? ACTION_NONE : action;
}

static void deinit(void *state)
{
	struct waits_view *view = state;

	list_deinit(&view->list);
	array_deinit(&view->entries);
	wait_list_deinit(&view->waits);
}

static const struct key_hints hints = { .actions = { ACTION_OPEN, ACTION_FILTER, ACTION_SORT, ACTION_PAUSE,
						     ACTION_WINDOW, ACTION_SAVE, ACTION_IDLE, ACTION_RESET,
						     ACTION_LINES },
					.open_label = "Stacks" };

const struct view view_waits = { "Waits", &hints, &view_stacks, sizeof(struct waits_view),
				 build,	  draw,	  press,	deinit };
