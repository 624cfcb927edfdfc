/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Self and total time by function, with the main wait of each. */
#include "analysis/functions.h"
#include "analysis/label.h"
#include "profile/memo.h"
#include "ui/columns.h"
#include "ui/describe.h"
#include "ui/list.h"
#include "ui/name.h"
#include "ui/view.h"

enum { SELF, SELF_RUNNING, SELF_WAITING, TOTAL, TOTAL_RUNNING, TOTAL_WAITING, TOTAL_TIME, NAME, WAIT };

/* A wait with a smaller part of a function's time is not worth naming. */
enum { NOTABLE_ONE_IN = 20 };

static const struct column table[] = {
	[SELF] = { "SELF", 5, .figure = true, .sorts = true },
	[SELF_RUNNING] = { "RUN", 5, .min_screen = 60, .figure = true, .sorts = true },
	[SELF_WAITING] = { "WAIT", 5, .min_screen = 60, .figure = true, .sorts = true },
	[TOTAL] = { "TOTAL", 6, .min_screen = 30, .figure = true, .sorts = true },
	[TOTAL_RUNNING] = { "RUN", 5, .min_screen = 110, .figure = true, .sorts = true },
	[TOTAL_WAITING] = { "WAIT", 5, .min_screen = 110, .figure = true, .sorts = true },
	[TOTAL_TIME] = { "TIME", 8, .min_screen = 130, .figure = true },
	[NAME] = { " FUNCTION", 10, .stretch = 1, .max_width = 70, .sorts = true },
	[WAIT] = { "MAIN WAIT", 16, .stretch = 1, .min_screen = 50 },
	{ 0 },
};

/* Waits that read the same. */
struct wait_name {
	uint32_t state, category;
	string_id call;
	label_id awaited;
	string_id behind_name;
	activity_id example;
};

/* A part of a function's self time: that in one wait, or that running in one function of a library. */
struct part {
	label_id function;
	uint32_t wait;
	label_id library;
	uint32_t unused;
	int64_t us;
};

struct heaviest {
	struct part wait, library;
};

struct state {
	struct functions *functions;
	const struct function *all;
	rank_list ranks;
	struct table names;
	ARRAY(uint32_t) name_of; /* by activity: the index plus one */
	struct table parts;
	ARRAY(struct heaviest) heaviest; /* by label */
	struct columns columns;
	struct list list;
};

/* 0 for running time. */
static uint32_t wait_name_of(struct state *state, struct scene *scene, activity_id id)
{
	const struct activity *activity = profile_activity(scene->profile, id);
	uint32_t *known = memo_at(&state->name_of, id);

	if (*known || activity->state == STATE_RUNNING)
		return *known;

	struct wait_name name = { activity->state,
				  query_category(scene->query, id),
				  activity->reason,
				  query_awaited(scene->query, id),
				  profile_thread(scene->profile, activity->blocker)->name,
				  id };
	struct wait_name *entry = table_put(&state->names, &name, NULL);

	*entry = name;
	return *known = table_index(&state->names, entry) + 1;
}

static activity_id example_of(const struct state *state, uint32_t wait)
{
	return ((const struct wait_name *)table_at(&state->names, wait - 1))->example;
}

static struct heaviest heaviest_of(const struct state *state, const struct function *function)
{
	return function->label < state->heaviest.count ? state->heaviest.items[function->label] :
							 (struct heaviest){ 0 };
}

/* The function's own wait explains its self time.  Without one, its callees' explains its total. */
static activity_id main_wait(const struct state *state, const struct function *function)
{
	int64_t notable_us = function->total_us / NOTABLE_ONE_IN;
	struct part own = heaviest_of(state, function).wait;

	if (own.us > notable_us)
		return example_of(state, own.wait);
	return function->main_wait_us > notable_us ? example_of(state, function->main_wait) : 0;
}

/* The library's function that has more of the self time than any wait, or 0. */
static label_id main_library(const struct state *state, const struct function *function)
{
	struct heaviest heaviest = heaviest_of(state, function);

	return heaviest.library.us > MAX(heaviest.wait.us, function->total_us / NOTABLE_ONE_IN) ?
		       heaviest.library.library :
		       0;
}

static void add_part(struct state *state, struct part part)
{
	struct part *sum = table_put(&state->parts, &part, NULL);
	struct heaviest *heaviest = memo_at(&state->heaviest, part.function);
	struct part *record = part.wait ? &heaviest->wait : &heaviest->library;

	sum->us += part.us;
	if (sum->us > record->us)
		*record = *sum;
}

/* As in the text report, time in a system library counts for the function that called it. */
static void add_row(struct state *state, struct scene *scene, const struct total *row)
{
	uint32_t wait = wait_name_of(state, scene, row->activity);
	const struct path *path = scene_path(scene, row->thread, row->activity);
	const struct path_step *self = scene_own_step(scene, path) ?: path->steps.items,
			       *leaf = path_self(path) ?: self;
	const struct path_step *first = MIN(path->steps.items + path->group_count, self);

	functions_add_steps(state->functions, first, (size_t)(self - first) + 1, wait, row->us);
	if (wait || leaf != self)
		add_part(state, (struct part){ self->label, wait, wait ? 0 : leaf->label, 0, row->us });
}

static int64_t value_in(const struct function *function, size_t column)
{
	const int64_t values[] = {
		[SELF] = function->self_us,
		[SELF_RUNNING] = function->self_running_us,
		[SELF_WAITING] = function->self_us - function->self_running_us,
		[TOTAL] = function->total_us,
		[TOTAL_RUNNING] = function->total_running_us,
		[TOTAL_WAITING] = function->total_us - function->total_running_us,
	};

	return column < COUNT_OF(values) ? values[column] : 0;
}

static bool matches(const struct state *state, struct scene *scene, const struct function *function)
{
	activity_id wait = main_wait(state, function);

	return scene_text_matches(scene, query_text(scene->query, function->label)) ||
	       (wait && scene_wait_matches(scene, wait)) ||
	       scene_label_matches(scene, heaviest_of(state, function).library.library);
}

static void rank(struct state *state, struct scene *scene)
{
	size_t count, sort = state->columns.sort;

	state->all = functions_list(state->functions, &count);
	state->ranks.count = 0;
	for (uint32_t i = 0; i < count; i++) {
		const struct function *function = &state->all[i];

		if (matches(state, scene, function))
			array_push(&state->ranks, (struct rank){ { value_in(function, sort),
								   sort == NAME ? 0 : function->total_us },
								 query_text(scene->query, function->label),
								 i });
	}
	ranks_sort(&state->ranks);
	list_clear(&state->list);
	array_each(rank, &state->ranks)
		list_add(&state->list, state->all[rank->index].label);
	list_settle(&state->list);
}

static void build(void *opaque, struct scene *scene)
{
	struct state *state = opaque;

	if (!state->functions) {
		state->columns.table = table;
		table_init(&state->parts, offsetof(struct part, us), sizeof(struct part));
		table_init(&state->names, offsetof(struct wait_name, example), sizeof(struct wait_name));
	}
	table_clear(&state->parts);
	state->heaviest.count = 0;
	functions_destroy(state->functions);
	state->functions = functions_create(scene->query);
	array_each(row, &scene->rows)
		add_row(state, scene, row);
	rank(state, scene);
}

static const struct function *function_at(const struct state *state, size_t row)
{
	return &state->all[state->ranks.items[row].index];
}

static void draw_row(const struct state *state, struct scene *scene, struct list_line line)
{
	const struct function *function = function_at(state, line.row);
	activity_id wait = main_wait(state, function);
	label_id library = main_library(state, function);
	uint32_t running = STYLE_CATEGORY + CATEGORY_RUNNING;
	uint32_t waiting = wait ? STYLE_CATEGORY + query_category(scene->query, wait) : STYLE_PLAIN;
	const uint32_t styles[] = { STYLE_BOLD, running, waiting, STYLE_PLAIN, running, waiting };
	struct pen pen = columns_pen(&state->columns, NAME, line.pen);

	for (size_t column = 0; column < COUNT_OF(styles); column++)
		columns_put_figure(&state->columns, column, line.pen, styles[column],
				   describe_share(value_in(function, column), scene->us).text);
	columns_put_figure(&state->columns, TOTAL_TIME, line.pen, STYLE_PLAIN,
			   text_duration(function->total_us).text);
	pen_take(&pen, 1);
	name_draw(&pen, paths_is_plumbing(scene->paths, function->frame) ? STYLE_FAINT : STYLE_PLAIN,
		  query_text(scene->query, function->label));
	pen = columns_pen(&state->columns, WAIT, line.pen);
	if (library && !(wait && value_in(function, TOTAL_WAITING) > function->total_running_us))
		pen_printf(&pen, STYLE_FAINT, "runs in %s", query_text(scene->query, library));
	else if (wait)
		describe_wait(scene, &pen, wait);
}

static void draw_details(const struct state *state, struct scene *scene, struct area area)
{
	const struct function *function = function_at(state, state->list.cursor);
	struct pen name = area_take_line(&area), pen = area_take_line(&area);

	describe_source(scene, &name, function->frame, false);
	name_draw(&name, STYLE_BOLD, query_text(scene->query, function->label));
	pen_printf(&pen, STYLE_PLAIN, "%s in all: %s running", text_duration(function->total_us).text,
		   text_percent(function->total_running_us, function->total_us).text);
	if (function->main_wait) {
		pen_printf(&pen, STYLE_PLAIN, ", %s in ",
			   text_percent(function->main_wait_us, function->total_us).text);
		describe_wait(scene, &pen, example_of(state, function->main_wait));
	}
}

static void draw(void *opaque, struct scene *scene, struct area area)
{
	struct state *state = opaque;
	struct area details = view_take_details(&area, 2);

	columns_draw_heading(&state->columns, &area);
	list_place(&state->list, area);
	for (struct list_line line; list_next(&state->list, &line);)
		draw_row(state, scene, line);
	if (list_has_selection(&state->list))
		draw_details(state, scene, details);
	else
		describe_emptiness(scene, area);
}

static enum action press(void *opaque, struct scene *scene, struct input input)
{
	struct state *state = opaque;

	if (columns_press(&state->columns, input)) {
		rank(state, scene);
		return ACTION_NONE;
	}

	enum action action = list_press(&state->list, input);

	if (action != ACTION_OPEN)
		return action;
	scene->subject =
		(struct subject){ SUBJECT_FUNCTION, function_at(state, state->list.cursor)->frame, 0 };
	return scene->subject.id ? action : ACTION_NONE;
}

static void deinit(void *opaque)
{
	struct state *state = opaque;

	list_deinit(&state->list);
	array_deinit(&state->heaviest);
	table_deinit(&state->parts);
	array_deinit(&state->name_of);
	table_deinit(&state->names);
	array_deinit(&state->ranks);
	functions_destroy(state->functions);
}

static const struct hint hints[] = {
	{ ACTION_OPEN, "Callers" }, { ACTION_FILTER, NULL },   { ACTION_SORT, NULL },
	{ ACTION_PAUSE, NULL },	    { ACTION_WINDOW, NULL },   { ACTION_SAVE, NULL },
	{ ACTION_STATES, NULL },    { ACTION_PARKED, NULL },   { ACTION_LINES, NULL },
	{ ACTION_RESET, NULL },	    { ACTION_PLUMBING, NULL }, { 0 },
};

const struct view view_functions = { "Functions", hints, &view_calls, sizeof(struct state),
				     build,	  draw,	 press,	      deinit };
