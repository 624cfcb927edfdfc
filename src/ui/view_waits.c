/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the threads wait in and, below that, any deadlock and the longest single waits. */
#include "analysis/stalls.h"
#include "ui/describe.h"
#include "ui/view.h"
#include "ui/wait_list.h"

enum { LENGTH, START, THREAD, WAIT, PLACE };

/* Enough are sought for some to be left after the view's own filters. */
enum { SOUGHT_STALLS = 1000, MAX_STALLS = 50 };

static const struct column table[] = {
	[LENGTH] = { "STALL", 8, .figure = true },
	[START] = { "AT", 7, .min_screen = 60, .figure = true },
	[THREAD] = { " THREAD", 13, .stretch = 1, .max_width = 18, .min_screen = 44 },
	[WAIT] = { "WAIT", 10, .stretch = 9, .max_width = 60 },
	[PLACE] = { "IN", 6, .stretch = 5, .min_screen = 70 },
	{ 0 },
};

struct entry {
	struct stall stall;
	bool deadlocked;
	uint32_t cycle;
};

struct state {
	struct wait_list waits;
	ARRAY(struct entry) entries;
	struct columns columns;
	struct list list;
	bool below; /* the stalls have the selection */
};

static void add_entry(struct state *state, struct entry entry)
{
	uint32_t start_ms = entry.deadlocked ? 0 : (uint32_t)(entry.stall.start_us / US_PER_MS);

	array_push(&state->entries, entry);
	list_add(&state->list, (uint64_t)entry.stall.thread << 32 | start_ms);
}

static bool is_shown(struct scene *scene, const struct stall *stall)
{
	/* After a pause, the profile has waits and threads that the figures have not. */
	if (stall->start_us >= scene->figures.end_us || stall->thread >= scene->figures.lane_of.count)
		return false;

	uint32_t lane = scene_lane_of(scene, stall->thread);

	return scene_shows_lane(scene, lane) &&
	       !(stall->ongoing && scene->lane_times.items[lane].deadlocked) &&
	       scene_row_matches(scene, stall->thread, stall->activity);
}

/* A thread that has gone waits no more, unless it was the end of the run that took it. */
static bool goes_on(const struct scene *scene, const struct stall *stall)
{
	int64_t end_us = stall->start_us + stall->length_us;

	return stall->ongoing && (scene->profile->statuses.items[stall->thread].now ||
				  end_us + stalls_precision_us(scene->profile) >= scene->figures.end_us);
}

static void add_stalls(struct state *state, struct scene *scene)
{
	const struct figures *figures = &scene->figures;
	stall_list stalls = { 0 };

	insights_survey(scene->insights);
	stalls_find(scene->sieve, scene->insights,
		    scene->settings.recent ? figures->recent_since_us : figures->since_us, SOUGHT_STALLS,
		    &stalls);
	array_each(stall, &stalls) {
		stall->length_us = MIN(stall->length_us, figures->end_us - stall->start_us);
		stall->ongoing = goes_on(scene, stall);
		if (state->entries.count < MAX_STALLS && is_shown(scene, stall))
			add_entry(state, (struct entry){ .stall = *stall });
	}
	array_deinit(&stalls);
}

static void build(void *opaque, struct scene *scene)
{
	struct state *state = opaque;

	wait_list_build(&state->waits, scene);
	state->columns.table = table;
	state->entries.count = 0;
	list_clear(&state->list);
	array_each(member, &scene->figures.deadlocks) {
		struct stall stall = { .thread = member->thread,
				       .activity = member->activity,
				       .start_us = member->since_us };

		add_entry(state, (struct entry){ stall, true, member->cycle });
	}
	if (scene->settings.states != STATES_RUNNING)
		add_stalls(state, scene);
	list_settle(&state->list);
	state->below = state->entries.count && (state->below || !state->waits.rows.count);
}

/* A wait that goes on is marked as longer than it says, and one that looks like a wait for work is faint. */
static void draw_row(const struct state *state, struct scene *scene, struct list_line line)
{
	const struct columns *columns = &state->columns;
	const struct entry *entry = &state->entries.items[line.row];
	const struct stall *stall = &entry->stall;
	struct pen pen = columns_pen(columns, THREAD, line.pen);
	char length[40];

	snprintf(length, sizeof(length), "%s%s", stall->ongoing ? ">" : "",
		 text_duration(stall->length_us).text);
	columns_put_figure(columns, LENGTH, line.pen, entry->deadlocked ? STYLE_ALERT : STYLE_BOLD,
			   entry->deadlocked ? "deadlock" : length);
	columns_put_figure(columns, START, line.pen, STYLE_PLAIN, text_duration(stall->start_us).text);
	pen_take(&pen, 1);
	pen_fit(&pen, STYLE_PLAIN, describe_thread(scene, stall->thread), TEXT_CUT_MIDDLE);
	pen = columns_pen(columns, WAIT, line.pen);
	describe_wait(scene, &pen, stall->activity);
	pen = columns_pen(columns, PLACE, line.pen);
	describe_place(scene, &pen, stall->thread, stall->activity);
	if (stall->routine)
		pen_restyle(line.pen, STYLE_FAINT);
}

/* The selected row as a subject, and a thread and activity that stand for it. */
static struct subject selection(const struct state *state, struct total *example)
{
	if (!state->below)
		return wait_list_selection(&state->waits, example);

	const struct entry *entry = &state->entries.items[state->list.cursor];

	*example = (struct total){ .thread = entry->stall.thread, .activity = entry->stall.activity };
	if (entry->deadlocked)
		return (struct subject){ SUBJECT_DEADLOCK, entry->cycle, 0 };
	return (struct subject){ SUBJECT_STALL, example->thread, example->activity };
}

/* Each part takes the lines that the other does not need.  On a low screen, the selected one has all. */
static int height_of_stalls(const struct state *state, int height)
{
	int spare = height - 1 - (int)MIN(MAX(state->waits.rows.count, 1), (size_t)height);

	if (height < 6 || !state->entries.count)
		return state->below ? height : 0;
	return MAX(spare, MIN((int)state->entries.count + 1, height * 2 / 5));
}

static void draw(void *opaque, struct scene *scene, struct area area)
{
	struct state *state = opaque;
	struct area details = view_take_details(&area, area.height > 30 ? 5 : 3);
	struct area lower = area_take_bottom(&area, height_of_stalls(state, area.height));
	struct total example;

	state->waits.list.unfocused = state->below;
	state->list.unfocused = !state->below;
	wait_list_draw(&state->waits, scene, area);
	columns_draw_heading(&state->columns, &lower);
	list_place(&state->list, lower);
	for (struct list_line line; list_next(&state->list, &line);)
		draw_row(state, scene, line);
	if (state->below || state->waits.rows.count) {
		selection(state, &example);
		view_title_details(scene, details, example.thread);
		describe_chain(scene, details, example.thread, example.activity);
	}
}

/* Whether the input takes the selection to the other part. */
static bool crosses(const struct state *state, struct input input)
{
	enum action action = keys_action(input.key);

	if (!state->entries.count || !state->waits.rows.count)
		return false;
	if (input.key == INPUT_CLICK)
		return state->list.area.height && state->below != (input.y >= state->list.area.top);
	if (state->below)
		return action == ACTION_LEFT || action == ACTION_HOME ||
		       (action == ACTION_UP && !state->list.cursor);
	return action == ACTION_RIGHT || action == ACTION_END ||
	       (action == ACTION_DOWN && state->waits.list.cursor + 1 == state->waits.rows.count);
}

static enum action press(void *opaque, struct scene *scene, struct input input)
{
	struct state *state = opaque;
	bool crossing = crosses(state, input);
	enum action action = keys_action(input.key);
	struct total example;

	if (columns_press(&state->waits.columns, input)) {
		wait_list_build(&state->waits, scene);
		return ACTION_NONE;
	}
	state->below ^= crossing;
	if (crossing && (action == ACTION_UP || action == ACTION_DOWN))
		input.key = action == ACTION_UP ? INPUT_END : INPUT_HOME;
	action = list_press(state->below ? &state->list : &state->waits.list, input);
	if (action == ACTION_OPEN)
		scene->subject = selection(state, &example);
	return crossing ? ACTION_NONE : action;
}

static void deinit(void *opaque)
{
	struct state *state = opaque;

	list_deinit(&state->list);
	array_deinit(&state->entries);
	wait_list_deinit(&state->waits);
}

static const struct hint hints[] = {
	{ ACTION_OPEN, "Stacks" }, { ACTION_FILTER, NULL },
	{ ACTION_SORT, NULL },	   { ACTION_PAUSE, NULL },
	{ ACTION_WINDOW, NULL },   { ACTION_SAVE, NULL },
	{ ACTION_PARKED, NULL },   { ACTION_RESET, NULL },
	{ ACTION_LINES, NULL },	   { 0 },
};

const struct view view_waits = { "Waits", hints, &view_stacks, sizeof(struct state),
				 build,	  draw,	 press,	       deinit };
