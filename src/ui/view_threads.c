/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Each thread: what it does now, its recent history, and its shares of running and waiting. */
#include <string.h>

#include "ui/columns.h"
#include "ui/describe.h"
#include "ui/list.h"
#include "ui/name.h"
#include "ui/view.h"

enum { PID, TID, NAME, STATE, HISTORY, RUNNING, WAITING, TIME, PLACE };
enum {
	MAX_PARKED_NAMES = 16,
	WIDE_SCREEN = 120, /* on a narrower one, a few threads get a second line each for their waits */
};

static const struct column table[] = {
	[PID] = { "PID", 7, .min_screen = 140, .figure = true, .sorts = true },
	[TID] = { "TID", 7, .min_screen = 70, .figure = true, .sorts = true },
	[NAME] = { "THREAD", 10, .stretch = 2, .max_width = 32, .sorts = true },
	[STATE] = { "STATE", 8, .min_screen = 30, .sorts = true },
	[HISTORY] = { "HISTORY", 8, .stretch = 3, .max_width = STRIP_CELLS, .min_screen = 60 },
	[RUNNING] = { "RUN", 5, .figure = true, .sorts = true },
	[WAITING] = { "WAIT", 5, .min_screen = 60, .figure = true, .sorts = true },
	[TIME] = { "TIME", 8, .min_screen = 120, .figure = true, .sorts = true },
	[PLACE] = { "WHERE", 12, .stretch = 8, .min_screen = 44 },
	{ 0 },
};

struct state {
	rank_list ranks; /* of lanes */
	struct column table[COUNT_OF(table)];
	struct columns columns;
	struct list list;
};

/* What the thread does now or, if it has gone, did most. */
static activity_id shown_activity(const struct scene *scene, uint32_t lane)
{
	return scene->figures.lanes.items[lane].now ?: scene->lane_times.items[lane].heaviest.activity;
}

static int64_t urgency(struct scene *scene, uint32_t lane)
{
	static const int64_t by_category[CATEGORY_COUNT] = {
		[CATEGORY_RUNNING] = 5, [CATEGORY_CPU_WAIT] = 4, [CATEGORY_LOCK] = 3,
		[CATEGORY_IO] = 2,	[CATEGORY_SLEEP] = 1,
	};
	activity_id now = scene->figures.lanes.items[lane].now;

	return now ? by_category[query_category(scene->query, now)] : 0;
}

/* By default a deadlock comes first, and then the threads that ran, or were held up, the most. */
static struct rank rank_of(struct scene *scene, uint32_t lane, size_t column)
{
	const struct lane_time *time = &scene->lane_times.items[lane];
	thread_id id = scene->figures.lanes.items[lane].thread;
	const struct thread *thread = profile_thread(scene->profile, id);
	int64_t held_up_us =
		time->rest ? -1 : time->category_us[CATEGORY_LOCK] + time->category_us[CATEGORY_CPU_WAIT];
	const int64_t values[PLACE][2] = {
		[PID] = { -(int64_t)thread->pid, -(int64_t)thread->tid },
		[TID] = { -(int64_t)thread->tid },
		[STATE] = { urgency(scene, lane), time->category_us[CATEGORY_RUNNING] },
		[RUNNING] = { time->deadlocked ? INT64_MAX : time->category_us[CATEGORY_RUNNING],
			      held_up_us },
		[WAITING] = { time->us - time->category_us[CATEGORY_RUNNING] },
		[TIME] = { time->us },
	};

	return (struct rank){ { values[column][0], values[column][1] }, describe_thread(scene, id), lane };
}

static bool matches(struct scene *scene, uint32_t lane)
{
	thread_id id = scene->figures.lanes.items[lane].thread;
	const struct thread *thread = profile_thread(scene->profile, id);
	char ids[32];

	if (scene_text_matches(scene, describe_thread(scene, id)))
		return true;
	snprintf(ids, sizeof(ids), "%u %u", thread->pid, thread->tid);
	return scene_text_matches(scene, ids) ||
	       scene_text_matches(scene, profile_string(scene->profile, thread->cmdline)) ||
	       scene_row_matches(scene, id, shown_activity(scene, lane));
}

/* A command needs more room than a thread's name, and takes that of the id, which the details have. */
static void make_columns(struct state *state, enum group_key group)
{
	memcpy(state->table, table, sizeof(table));
	state->columns = (struct columns){ .table = state->table, .sort = RUNNING };
	if (group == GROUP_CMDLINE || group == GROUP_TREE) {
		state->table[NAME].stretch = 8;
		state->table[NAME].max_width = 60;
		state->table[TID].min_screen = WIDE_SCREEN;
	}
}

/* Whoever asks for a thread by a filter finds it, parked or not. */
static void build(void *opaque, struct scene *scene)
{
	struct state *state = opaque;

	if (!state->columns.table)
		make_columns(state, query_options(scene->query)->group);
	state->ranks.count = 0;
	for (uint32_t lane = 0; lane < scene->lane_times.count; lane++) {
		const struct lane_time *time = &scene->lane_times.items[lane];

		if (time->us && (scene->settings.filter.text[0] ? matches(scene, lane) : !time->hidden))
			array_push(&state->ranks, rank_of(scene, lane, state->columns.sort));
	}
	ranks_sort(&state->ranks);
	list_clear(&state->list);
	array_each(rank, &state->ranks)
		list_add(&state->list, rank->index);
	list_settle(&state->list);
}

static void draw_state(struct scene *scene, struct pen pen, uint32_t index)
{
	const struct lane *lane = &scene->figures.lanes.items[index];
	enum category category = query_category(scene->query, lane->now);

	if (profile_thread(scene->profile, lane->thread)->flags & THREAD_GOROUTINES)
		pen_printf(&pen, STYLE_PLAIN, "×%lld", (long long)strip_count(&lane->strip));
	else if (scene->lane_times.items[index].deadlocked)
		pen_put(&pen, STYLE_ALERT, "deadlock");
	else if (!lane->now)
		pen_put(&pen, STYLE_FAINT, scene->ended ? "-" : "ended");
	else if (profile_activity(scene->profile, lane->now)->state == STATE_STOPPED)
		pen_put(&pen, STYLE_CATEGORY + category, "stopped");
	else
		pen_put(&pen, STYLE_CATEGORY + category, describe_category(category));
}

/* On a single line the function comes first, and the wait takes the room that is left. */
static void draw_place(const struct state *state, struct scene *scene, struct list_line line, uint32_t lane)
{
	thread_id thread = scene->figures.lanes.items[lane].thread;
	activity_id activity = shown_activity(scene, lane);
	const struct path_step *step = scene_own_step(scene, scene_path(scene, thread, activity));
	struct pen pen = columns_pen(&state->columns, PLACE, line.pen);

	if (state->list.tall) {
		describe_place(scene, &pen, thread, activity);
		pen = line.below;
		pen.x = columns_pen(&state->columns, STATE, line.below).x;
	} else if (step && step->kind == PATH_FRAME) {
		name_draw(&pen, STYLE_PLAIN, query_text(scene->query, step->label));
		pen_take(&pen, 1);
	}
	if (profile_activity(scene->profile, activity)->state != STATE_RUNNING && pen_room(&pen) > 3) {
		pen_put(&pen, STYLE_FAINT, state->list.tall ? "└ " : "");
		describe_wait(scene, &pen, activity);
	}
}

static void draw_id(const struct columns *columns, size_t column, struct pen pen, uint32_t id)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", id);
	columns_put_figure(columns, column, pen, STYLE_FAINT, id ? text : "");
}

static void draw_row(const struct state *state, struct scene *scene, struct list_line line)
{
	const struct columns *columns = &state->columns;
	uint32_t index = state->ranks.items[line.row].index;
	const struct lane *lane = &scene->figures.lanes.items[index];
	const struct lane_time *time = &scene->lane_times.items[index];
	bool chosen = scene->settings.narrowed && scene->settings.lane == index;
	uint32_t style = time->rest ? STYLE_FAINT : STYLE_PLAIN;
	struct pen name = columns_pen(columns, NAME, line.pen);

	draw_id(columns, PID, line.pen, profile_thread(scene->profile, lane->thread)->pid);
	draw_id(columns, TID, line.pen, profile_thread(scene->profile, lane->thread)->tid);
	pen_fit(&name, chosen ? STYLE_ACCENT | STYLE_BOLD : style, describe_thread(scene, lane->thread),
		TEXT_CUT_MIDDLE);
	draw_state(scene, columns_pen(columns, STATE, line.pen), index);

	/* The newest cell has not heard from every thread yet. */
	strip_draw(&lane->strip, columns_pen(columns, HISTORY, line.pen),
		   scene->figures.end_us - STRIP_CELL_US / 2);
	columns_put_figure(columns, RUNNING, line.pen, STYLE_CATEGORY + CATEGORY_RUNNING,
			   describe_share(time->category_us[CATEGORY_RUNNING], time->us).text);
	columns_put_figure(columns, WAITING, line.pen, STYLE_PLAIN,
			   describe_share(time->us - time->category_us[CATEGORY_RUNNING], time->us).text);
	columns_put_figure(columns, TIME, line.pen, STYLE_PLAIN, text_duration(time->us).text);
	draw_place(state, scene, line, index);
}

static void draw_parked(const struct scene *scene, struct pen pen)
{
	struct {
		thread_id thread;
		size_t count;
	} names[MAX_PARKED_NAMES + 1] = { 0 };

	for (size_t lane = 0; lane < scene->lane_times.count; lane++) {
		thread_id thread = scene->figures.lanes.items[lane].thread;
		size_t i = 0;

		if (!scene->lane_times.items[lane].hidden)
			continue;
		while (i < MAX_PARKED_NAMES && names[i].count &&
		       describe_thread(scene, names[i].thread) != describe_thread(scene, thread))
			i++;
		names[i].thread = thread;
		names[i].count++;
	}
	pen_put(&pen, STYLE_FAINT, "Parked (i shows them):");
	for (size_t i = 0; i < MAX_PARKED_NAMES && names[i].count; i++) {
		pen_printf(&pen, STYLE_FAINT, "%s %s", i ? "," : "", describe_thread(scene, names[i].thread));
		if (names[i].count > 1)
			pen_printf(&pen, STYLE_FAINT, " ×%zu", names[i].count);
	}
	pen_put(&pen, STYLE_FAINT, names[MAX_PARKED_NAMES].count ? ", …" : "");
}

static void draw(void *opaque, struct scene *scene, struct area area)
{
	struct state *state = opaque;
	struct area details = view_take_details(&area, area.height > 30 ? 5 : 3);

	columns_draw_heading(&state->columns, &area);
	state->list.tall = area.canvas->width < WIDE_SCREEN && 2 * state->ranks.count < (size_t)area.height;
	if (scene->hidden_lanes && !scene->settings.filter.text[0] && area.height > 3) {
		struct area rest = area;

		area = area_take_top(
			&rest, (int)MIN(state->ranks.count << state->list.tall, (size_t)rest.height - 1));
		draw_parked(scene, area_take_line(&rest));
	}
	list_place(&state->list, area);
	for (struct list_line line; list_next(&state->list, &line);)
		draw_row(state, scene, line);
	if (!list_has_selection(&state->list)) {
		describe_emptiness(scene, area);
		return;
	}

	uint32_t lane = state->ranks.items[state->list.cursor].index;

	view_title_details(scene, details, scene->figures.lanes.items[lane].thread);
	describe_chain(scene, details, scene->figures.lanes.items[lane].thread, shown_activity(scene, lane));
}

static enum action press(void *opaque, struct scene *scene, struct input input)
{
	struct state *state = opaque;

	if (columns_press(&state->columns, input)) {
		build(state, scene);
		return ACTION_NONE;
	}

	enum action action = list_press(&state->list, input);

	if (action == ACTION_OPEN) {
		scene->settings.narrowed = true;
		scene->settings.lane = state->ranks.items[state->list.cursor].index;
		scene->subject = (struct subject){ SUBJECT_LANE, scene->settings.lane, 0 };
	}
	return action;
}

static void deinit(void *opaque)
{
	struct state *state = opaque;

	list_deinit(&state->list);
	array_deinit(&state->ranks);
}

static const struct hint hints[] = {
	{ ACTION_OPEN, "Stack" }, { ACTION_FILTER, NULL },
	{ ACTION_SORT, NULL },	  { ACTION_PARKED, NULL },
	{ ACTION_PAUSE, NULL },	  { ACTION_WINDOW, NULL },
	{ ACTION_SAVE, NULL },	  { ACTION_LINES, NULL },
	{ ACTION_RESET, NULL },	  { 0 },
};

const struct view view_threads = { "Threads", hints, &view_stacks, sizeof(struct state),
				   build,     draw,  press,	   deinit };
