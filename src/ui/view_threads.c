/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The Threads tab: each thread's current activity, its sparkline, and its shares of running and waiting.
 * Its state is just a list, in which a row's id is the thread's index and its item is the thread's
 * history.
 */
#include <string.h>

#include "ui/describe.h"
#include "ui/view.h"

enum {
	THREADS_PID,
	THREADS_TID,
	THREADS_NAME,
	THREADS_STATE,
	THREADS_HISTORY,
	THREADS_RUNNING,
	THREADS_WAITING,
	THREADS_TIME,
	THREADS_WHERE
};
enum {
	MAX_IDLE_NAMES = 16,
	WIDE_SCREEN =
		120, /* below this width, each thread gets a second line for its wait, if all of them fit */
};

static const struct list_column columns[LIST_MAX_COLUMNS] = {
	[THREADS_PID] = { "PID", 7, .min_screen = 140, .numeric = true, .sortable = true },
	[THREADS_TID] = { "TID", 7, .min_screen = 70, .numeric = true, .sortable = true },
	[THREADS_NAME] = { "THREAD", 10, .stretch = 2, .max_width = 32, .sortable = true },
	[THREADS_STATE] = { "STATE", 8, .min_screen = 30, .sortable = true },
	[THREADS_HISTORY] = { "HISTORY", 8, .stretch = 3, .max_width = SPARKLINE_CELLS, .min_screen = 60 },
	[THREADS_RUNNING] = { "RUN", 5, .numeric = true, .sortable = true },
	[THREADS_WAITING] = { "WAIT", 5, .min_screen = 60, .numeric = true, .sortable = true },
	[THREADS_TIME] = { "TIME", 8, .min_screen = 120, .numeric = true, .sortable = true },
	[THREADS_WHERE] = { "WHERE", 12, .stretch = 8, .min_screen = 44 },
};

/* The thread's current activity or, if it has exited, its heaviest. */
static activity_id shown_activity(const struct model *model, uint32_t index)
{
	return model_thread(model, index)->now ?: model->thread_stats.items[index].heaviest.activity;
}

/* Sorting by STATE puts running threads first and sleeping ones last. */
static int64_t state_order(struct model *model, uint32_t index)
{
	static const int64_t by_category[CATEGORY_COUNT] = {
		[CATEGORY_RUNNING] = 5, [CATEGORY_CPU_WAIT] = 4, [CATEGORY_LOCK] = 3,
		[CATEGORY_IO] = 2,	[CATEGORY_SLEEP] = 1,
	};
	activity_id now = model_thread(model, index)->now;

	return now ? by_category[query_category(model->query, now)] : 0;
}

/*
 * Sorting by RUN, the default, puts deadlocked threads first, and breaks ties by time in lock and CPU
 * waits.
 */
static struct list_entry entry_of(struct model *model, uint32_t index, size_t column)
{
	const struct thread_stats *stats = &model->thread_stats.items[index];
	thread_id id = model_thread(model, index)->id;
	const struct thread *thread = profile_thread(model->profile, id);
	int64_t contended_us =
		stats->idle_level ? -1 :
				    stats->category_us[CATEGORY_LOCK] + stats->category_us[CATEGORY_CPU_WAIT];
	const int64_t values[THREADS_WHERE][2] = {
		[THREADS_PID] = { -(int64_t)thread->pid, -(int64_t)thread->tid },
		[THREADS_TID] = { -(int64_t)thread->tid },
		[THREADS_STATE] = { state_order(model, index), stats->category_us[CATEGORY_RUNNING] },
		[THREADS_RUNNING] = { stats->deadlocked ? INT64_MAX : stats->category_us[CATEGORY_RUNNING],
				      contended_us },
		[THREADS_WAITING] = { stats->us - stats->category_us[CATEGORY_RUNNING] },
		[THREADS_TIME] = { stats->us },
	};

	return (struct list_entry){ index,
				    model_thread(model, index),
				    { values[column][0], values[column][1] },
				    describe_thread(model, id) };
}

static bool matches(struct model *model, uint32_t index)
{
	thread_id id = model_thread(model, index)->id;
	const struct thread *thread = profile_thread(model->profile, id);
	char ids[32];

	if (model_text_matches(model, describe_thread(model, id)))
		return true;
	snprintf(ids, sizeof(ids), "%u %u", thread->pid, thread->tid);
	return model_text_matches(model, ids) ||
	       model_text_matches(model, profile_string(model->profile, thread->cmdline)) ||
	       model_activity_matches(model, id, shown_activity(model, index));
}

/* A command line needs more room than a thread's name, so on a narrow screen it takes the TID column's. */
static void make_columns(struct list *list, enum group_key group)
{
	memcpy(list->columns, columns, sizeof(columns));
	list->sort_column = THREADS_RUNNING;
	if (group == GROUP_CMDLINE || group == GROUP_TREE) {
		list->columns[THREADS_NAME].stretch = 8;
		list->columns[THREADS_NAME].max_width = 60;
		list->columns[THREADS_TID].min_screen = WIDE_SCREEN;
	}
}

/* A filter also finds idle threads that would be hidden without it. */
static void build(void *state, struct model *model)
{
	struct list *list = state;

	if (!list->columns[0].title)
		make_columns(list, query_options(model->query)->group);
	list_clear(list);
	for (uint32_t index = 0; index < model->thread_stats.count; index++) {
		const struct thread_stats *stats = &model->thread_stats.items[index];

		if (stats->us && (model_has_filter(model) ? matches(model, index) : !stats->hidden))
			array_push(&list->rows, entry_of(model, index, list->sort_column));
	}
	list_sort_entries(&list->rows);
	list_restore_cursor(list);
}

static void draw_state(struct model *model, struct line line, uint32_t index)
{
	const struct thread_history *thread = model_thread(model, index);
	enum category category = query_category(model->query, thread->now);
	bool stopped = profile_activity(model->profile, thread->now)->state == STATE_STOPPED;

	if (profile_thread(model->profile, thread->id)->flags & THREAD_TASKS)
		line_printf(&line, STYLE_PLAIN, "×%lld",
			    (long long)sparkline_thread_count(&thread->sparkline));
	else if (model->thread_stats.items[index].deadlocked)
		line_put(&line, STYLE_ALERT, "deadlock");
	else if (!thread->now)
		line_put(&line, STYLE_FAINT, model->ended ? "-" : "ended");
	else
		line_put(&line, STYLE_CATEGORY + category, stopped ? "stopped" : category_name(category));
}

/*
 * A one-line row shows the function and then as much of the wait as fits.  A two-line row has a line for
 * each.
 */
static void draw_where(struct model *model, struct list_row row, uint32_t index)
{
	thread_id thread = model_thread(model, index)->id;
	activity_id activity = shown_activity(model, index);
	const struct path_step *step = model_own_step(model, model_path(model, thread, activity));
	struct line line = list_cell(row, THREADS_WHERE);

	if (row.list->two_lines) {
		describe_callers(model, &line, thread, activity);
		line = row.second_line;
		line.x = MIN(list_cell(row, THREADS_STATE).x, line.end);
	} else if (step && step->kind == PATH_FRAME) {
		describe_label(model, &line, STYLE_PLAIN, step->label);
		line_take(&line, 1);
	}
	if (profile_activity(model->profile, activity)->state != STATE_RUNNING && line_room(&line) > 3) {
		line_put(&line, STYLE_FAINT, row.list->two_lines ? "└ " : "");
		describe_wait(model, &line, activity);
	}
}

static void draw_id(struct list_row row, size_t column, uint32_t id)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", id);
	list_put_number(row, column, STYLE_FAINT, id ? text : "");
}

static void draw_row(struct model *model, struct list_row row)
{
	const struct thread_history *thread = row.item;
	uint32_t index = model_thread_index(model, thread->id);
	const struct thread_stats *stats = &model->thread_stats.items[index];
	bool chosen = model->settings.one_thread && model->settings.thread_index == index;
	uint32_t style = stats->idle_level ? STYLE_FAINT : STYLE_PLAIN;
	struct line name = list_cell(row, THREADS_NAME);

	draw_id(row, THREADS_PID, profile_thread(model->profile, thread->id)->pid);
	draw_id(row, THREADS_TID, profile_thread(model->profile, thread->id)->tid);
	line_fit(&name, chosen ? STYLE_EMPHASIS : style, describe_thread(model, thread->id), TEXT_CUT_MIDDLE);
	draw_state(model, list_cell(row, THREADS_STATE), index);

	/* Spans arrive late, so the newest cell is shown only once half of its time has passed. */
	sparkline_draw(&thread->sparkline, list_cell(row, THREADS_HISTORY),
		       model->data.end_us - SPARKLINE_CELL_US / 2);
	list_put_number(row, THREADS_RUNNING, STYLE_RUNNING,
			describe_share(stats->category_us[CATEGORY_RUNNING], stats->us).text);
	list_put_number(row, THREADS_WAITING, STYLE_PLAIN,
			describe_share(stats->us - stats->category_us[CATEGORY_RUNNING], stats->us).text);
	list_put_number(row, THREADS_TIME, STYLE_PLAIN, text_duration(stats->us).text);
	draw_where(model, row, index);
}

/* Lists the hidden threads by name, with a count for names that repeat. */
static void draw_hidden(const struct model *model, struct line line)
{
	struct {
		thread_id thread;
		size_t count;
	} names[MAX_IDLE_NAMES + 1] = { 0 };

	for (size_t index = 0; index < model->thread_stats.count; index++) {
		thread_id thread = model_thread(model, index)->id;
		size_t i = 0;

		if (!model->thread_stats.items[index].hidden)
			continue;
		while (i < MAX_IDLE_NAMES && names[i].count &&
		       describe_thread(model, names[i].thread) != describe_thread(model, thread))
			i++;
		names[i].thread = thread;
		names[i].count++;
	}
	line_put(&line, STYLE_FAINT, "Idle (i shows them):");
	for (size_t i = 0; i < MAX_IDLE_NAMES && names[i].count; i++) {
		line_printf(&line, STYLE_FAINT, "%s %s", i ? "," : "",
			    describe_thread(model, names[i].thread));
		if (names[i].count > 1)
			line_printf(&line, STYLE_FAINT, " ×%zu", names[i].count);
	}
	line_put(&line, STYLE_FAINT, names[MAX_IDLE_NAMES].count ? ", …" : "");
}

static void draw(void *state, struct model *model, struct area area)
{
	struct list *list = state;
	struct area details = view_take_chain_details(&area);
	int row_lines = area.height - 1; /* without the titles */

	list->two_lines = area.canvas->width < WIDE_SCREEN && 2 * (int)list->rows.count < row_lines;
	if (model->hidden_threads && !model_has_filter(model) && row_lines > 3) {
		int spare = row_lines - (int)(list->rows.count << list->two_lines);
		struct area below = area_take_bottom(&area, MAX(spare, 1));

		draw_hidden(model, area_take_line(&below));
	}
	for (struct list_row row = list_draw(list, area); list_next_row(&row);)
		draw_row(model, row);

	const struct thread_history *thread = list_selected(list);

	if (thread)
		view_draw_chain_details(model, details, thread->id,
					shown_activity(model, model_thread_index(model, thread->id)));
	else
		describe_empty_view(model, list->area);
}

static enum action press(void *state, struct model *model, struct input input)
{
	struct list *list = state;

	if (list_press_sort(list, input)) {
		build(list, model);
		return ACTION_NONE;
	}

	enum action action = list_press(list, input);

	if (action == ACTION_OPEN) {
		model->settings.one_thread = true;
		model->settings.thread_index = (uint32_t)list->chosen_id;
		model->drilldown = (struct drilldown){ DRILLDOWN_THREAD, model->settings.thread_index, 0 };
	}
	return action;
}

static void deinit(void *state)
{
	list_deinit(state);
}

static const struct key_hints hints = { .actions = { ACTION_OPEN, ACTION_FILTER, ACTION_SORT, ACTION_IDLE,
						     ACTION_PAUSE, ACTION_WINDOW, ACTION_SAVE, ACTION_LINES,
						     ACTION_RESET },
					.open_label = "Stack" };

const struct view view_threads = { "Threads", &hints, &view_stacks, sizeof(struct list),
				   build,     draw,   press,	    deinit };
