/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The Threads tab: each thread's current activity, its sparkline, and its running and waiting time.
 * Its state is just a list of thread_stats, whose ids are the threads' indexes.
 */
#include "ui/describe.h"
#include "ui/view.h"

enum { THR_PID, THR_TID, THR_NAME, THR_STATE, THR_HISTORY, THR_RUN, THR_WAIT, THR_TIME, THR_WHERE };
enum {
	MAX_IDLE_NAMES = 16,
	MIN_WAIT_WIDTH = 4,
	LINES_FOR_IDLE_NAMES = 4,
	WIDE_SCREEN = 120, /* below this width, waits get a second line if all threads still fit */
};

static const struct list_column columns[LIST_MAX_COLUMNS] = {
	[THR_PID] = { "PID", 7, .min_screen = 140, .numeric = true, .sortable = true },
	[THR_TID] = { "TID", 7, .min_screen = 70, .numeric = true, .sortable = true },
	[THR_NAME] = { "THREAD", 10, .stretch = 2, .max_width = 32, .sortable = true },
	[THR_STATE] = { "STATE", 8, .min_screen = 30, .sortable = true },
	[THR_HISTORY] = { "HISTORY", 8, .stretch = 3, .max_width = SPARKLINE_CELLS, .min_screen = 60 },
	[THR_RUN] = { "RUN", 7, .numeric = true, .sortable = true },
	[THR_WAIT] = { "WAIT", 7, .min_screen = 60, .numeric = true, .sortable = true },
	[THR_TIME] = { "TIME", 8, .min_screen = 120, .numeric = true, .sortable = true },
	[THR_WHERE] = { "WHERE", 12, .stretch = 8, .min_screen = 44 },
};

/* The thread's current activity or, if it has exited, its heaviest. */
static activity_id shown_activity(const struct thread_stats *stats)
{
	return stats->history->now ?: stats->heaviest.activity;
}

/* Sorting by RUN, the default, puts deadlocked threads first, and among equals the idle ones last. */
static struct list_entry entry_of(struct model *model, const struct thread_stats *stats, size_t column)
{
	static const int64_t state_order[CATEGORY_COUNT] = {
		[CATEGORY_RUNNING] = 5, [CATEGORY_CPU_WAIT] = 4, [CATEGORY_LOCK] = 3,
		[CATEGORY_IO] = 2,	[CATEGORY_SLEEP] = 1,
	};
	int64_t running_us = stats->category_us[CATEGORY_RUNNING];
	thread_id id = stats->history->id;
	activity_id now = stats->history->now;
	const struct thread *thread = profile_thread(model->profile, id);
	const int64_t keys[THR_WHERE][2] = {
		[THR_PID] = { -(int64_t)thread->pid, -(int64_t)thread->tid },
		[THR_TID] = { -(int64_t)thread->tid },
		[THR_STATE] = { now ? state_order[query_category(model->query, now)] : 0, running_us },
		[THR_RUN] = { stats->deadlocked ? INT64_MAX : running_us, !stats->idle },
		[THR_WAIT] = { stats->us - running_us },
		[THR_TIME] = { stats->us },
	};

	return (struct list_entry){ model_thread_index(model, id),
				    stats,
				    { keys[column][0], keys[column][1] },
				    describe_thread(model, id) };
}

static bool matches(struct model *model, const struct thread_stats *stats)
{
	thread_id id = stats->history->id;
	const struct thread *thread = profile_thread(model->profile, id);
	char ids[32];

	if (model_text_matches(model, describe_thread(model, id)))
		return true;
	snprintf(ids, sizeof(ids), "%u %u", thread->pid, thread->tid);
	return model_text_matches(model, ids) ||
	       model_text_matches(model, profile_string(model->profile, thread->cmdline)) ||
	       model_activity_matches(model, id, shown_activity(stats));
}

/* A filter also finds idle threads that would be hidden without it. */
static void build(void *state, struct model *model)
{
	struct list *list = state;

	if (!list->columns[0].title)
		list->sort_column = THR_RUN;
	list_clear(list, columns);
	if (group_is_by_command(query_options(model->query)->group)) {
		/* A command line needs more room than a name, so a narrow screen drops the TID. */
		list->columns[THR_NAME].stretch = 8;
		list->columns[THR_NAME].max_width = 60;
		list->columns[THR_TID].min_screen = WIDE_SCREEN;
	}
	array_each(stats, &model->thread_stats)
		if (stats->us && (model_has_filter(model) ? matches(model, stats) : !stats->hidden))
			array_push(&list->rows, entry_of(model, stats, list->sort_column));
	list_sort_entries(&list->rows);
	list_restore_cursor(list);
}

static void draw_state(struct model *model, struct line line, const struct thread_stats *stats)
{
	const struct thread_history *thread = stats->history;
	enum category category = query_category(model->query, thread->now);
	bool stopped = profile_activity(model->profile, thread->now)->state == STATE_STOPPED;

	if (profile_thread(model->profile, thread->id)->flags & THREAD_TASKS)
		line_printf(&line, STYLE_PLAIN, "×%lld",
			    (long long)sparkline_thread_count(&thread->sparkline));
	else if (stats->deadlocked)
		line_put(&line, STYLE_ALERT, "deadlock");
	else if (!thread->now)
		line_put(&line, STYLE_FAINT, model->ended ? "-" : "ended");
	else
		line_put(&line, STYLE_CATEGORY + category, stopped ? "stopped" : category_name(category));
}

/* Draws the function, and then the wait: on the second line if there is one, or else as much as fits. */
static void draw_where(struct model *model, struct list_row row, thread_id thread, activity_id activity)
{
	const struct path *path = model_path(model, thread, activity);
	const struct path_step *step = model_own_step(model, path);
	struct line line = list_cell(row, THR_WHERE);

	if (row.list->two_lines) {
		describe_callers(model, &line, thread, activity);
		line = row.second_line;
		line.x = MIN(list_cell(row, THR_STATE).x, line.end);
	} else if (step && step->kind == PATH_FRAME) {
		describe_label(model, &line, STYLE_PLAIN, step->label);
		describe_named_caller(model, &line, model_named_caller(model, path, step));
		line_take(&line, 1);
	}
	if (profile_activity(model->profile, activity)->state != STATE_RUNNING &&
	    line_room(&line) >= MIN_WAIT_WIDTH) {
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
	const struct thread_stats *stats = row.item;
	const struct thread_history *thread = stats->history;
	int64_t running_us = stats->category_us[CATEGORY_RUNNING], waiting_us = stats->us - running_us;
	bool chosen = model->settings.one_thread && stats->shown;
	uint32_t style = stats->idle ? STYLE_FAINT : STYLE_PLAIN;
	struct line name = list_cell(row, THR_NAME);

	draw_id(row, THR_PID, profile_thread(model->profile, thread->id)->pid);
	draw_id(row, THR_TID, profile_thread(model->profile, thread->id)->tid);
	line_fit(&name, chosen ? STYLE_EMPHASIS : style, describe_thread(model, thread->id), TEXT_CUT_MIDDLE);
	draw_state(model, list_cell(row, THR_STATE), stats);

	/* Spans arrive late, so the newest cell is shown only once half of its time has passed. */
	sparkline_draw(&thread->sparkline, list_cell(row, THR_HISTORY),
		       model->data.end_us - SPARKLINE_CELL_US / 2);
	list_put_number(row, THR_RUN, STYLE_RUNNING, running_us ? text_duration(running_us).text : "");
	list_put_number(row, THR_WAIT, STYLE_PLAIN, waiting_us ? text_duration(waiting_us).text : "");
	list_put_number(row, THR_TIME, STYLE_PLAIN, text_duration(stats->us).text);
	draw_where(model, row, thread->id, shown_activity(stats));
}

/* Lists the hidden threads by name, with a count for names that repeat. */
static void draw_hidden(const struct model *model, struct line line)
{
	struct {
		thread_id thread;
		size_t count;
	} names[MAX_IDLE_NAMES + 1] = { 0 };

	array_each(stats, &model->thread_stats) {
		thread_id thread = stats->history->id;
		size_t i = 0;

		if (!stats->hidden)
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
	struct area details = describe_take_chain_details(&area);
	int row_lines = area.height - 1; /* without the titles */

	list->two_lines = area.canvas->width < WIDE_SCREEN && 2 * (int)list->rows.count < row_lines;
	if (model->hidden_threads && !model_has_filter(model) && row_lines >= LINES_FOR_IDLE_NAMES) {
		int spare = row_lines - (int)(list->rows.count << list->two_lines);
		struct area below = area_take_bottom(&area, MAX(spare, 1));

		draw_hidden(model, area_take_line(&below));
	}
	for (struct list_row row = list_draw(list, area); list_next_row(&row);)
		draw_row(model, row);

	const struct thread_stats *stats = list_selected(list);

	if (stats)
		describe_chain_details(model, details, stats->history->id, shown_activity(stats));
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
		model->drilldown = (struct drilldown){ DRILL_THREAD, model->settings.thread_index, 0 };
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
