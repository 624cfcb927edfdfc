/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The Functions tab: self and total time by function, with the main wait of each. */
#include "analysis/functions.h"
#include "profile/memo.h"
#include "ui/describe.h"
#include "ui/view.h"

enum {
	FUNC_SELF,
	FUNC_SELF_RUNNING,
	FUNC_SELF_WAITING,
	FUNC_TOTAL,
	FUNC_TOTAL_RUNNING,
	FUNC_TOTAL_WAITING,
	FUNC_TOTAL_TIME,
	FUNC_NAME,
	FUNC_WAIT
};

/* A wait is named only if it has more than 1/20 of the function's total time. */
enum { MAIN_WAIT_DIVISOR = 20 };

/* From this width on, the total is split like the self time, and the four parts have their full titles. */
enum { WIDE_SCREEN = 120 };

static const struct list_column columns[LIST_MAX_COLUMNS] = {
	[FUNC_SELF] = { "SELF", 5, .numeric = true, .sortable = true },
	[FUNC_SELF_RUNNING] = { "=RUN", 5, .min_screen = 60, .numeric = true, .sortable = true },
	[FUNC_SELF_WAITING] = { "+WAIT", 5, .min_screen = 60, .numeric = true, .sortable = true },
	[FUNC_TOTAL] = { "TOTAL", 6, .min_screen = 30, .numeric = true, .sortable = true },
	[FUNC_TOTAL_RUNNING] = { "TOTAL RUN", 10, .min_screen = WIDE_SCREEN, .numeric = true,
				 .sortable = true },
	[FUNC_TOTAL_WAITING] = { "TOTAL WAIT", 10, .min_screen = WIDE_SCREEN, .numeric = true,
				 .sortable = true },
	[FUNC_TOTAL_TIME] = { "TIME", 8, .min_screen = 140, .numeric = true },
	[FUNC_NAME] = { " FUNCTION", 10, .stretch = 1, .max_width = 70, .sortable = true },
	[FUNC_WAIT] = { "MAIN WAIT", 16, .stretch = 1, .min_screen = 50 },
};

/* All the waits that describe_wait shows alike.  The members before `example` are the key. */
struct named_wait {
	uint32_t state, category;
	string_id reason;
	label_id awaited;
	string_id blocker_name;
	activity_id example;
};

/* A part of a function's self time: spent either in one named wait, or running in one library function. */
struct self_part {
	label_id function;
	uint32_t wait;
	label_id library;
	uint32_t unused;
	int64_t us;
};

struct heaviest_parts {
	struct self_part wait, library;
	label_id named_caller; /* of a function without a name, in the total that has most of its self time */
	int64_t named_caller_us;
};

struct functions_view {
	struct functions *functions;
	struct table names;		       /* of struct named_wait */
	ARRAY(uint32_t) name_of;	       /* by activity: its index in `names`, plus one */
	struct table parts;		       /* of struct self_part */
	ARRAY(struct heaviest_parts) heaviest; /* by function label */
	struct list list;
};

/* The index of the activity's named wait, plus one; 0 for running time. */
static uint32_t wait_name_of(struct functions_view *view, struct model *model, activity_id id)
{
	const struct activity *activity = profile_activity(model->profile, id);
	uint32_t *known = memo_at(&view->name_of, id);

	if (*known || activity->state == STATE_RUNNING)
		return *known;

	struct named_wait name = { activity->state,
				   query_category(model->query, id),
				   activity->reason,
				   model_awaited(model, id),
				   query_thread_name(model->query, activity->blocker),
				   id };
	struct named_wait *entry = table_put(&view->names, &name, NULL);

	*entry = name;
	return *known = table_index(&view->names, entry) + 1;
}

static activity_id example_of(const struct functions_view *view, uint32_t wait)
{
	return ((const struct named_wait *)table_at(&view->names, wait - 1))->example;
}

static struct heaviest_parts heaviest_of(const struct functions_view *view, const struct function *function)
{
	return function->label < view->heaviest.count ? view->heaviest.items[function->label] :
							(struct heaviest_parts){ 0 };
}

/* The heaviest wait in the function's self time, or else in its total time.  0 if neither is notable. */
static activity_id main_wait(const struct functions_view *view, const struct function *function)
{
	int64_t notable_us = function->total_us / MAIN_WAIT_DIVISOR;
	struct self_part own = heaviest_of(view, function).wait;

	if (own.us > notable_us)
		return example_of(view, own.wait);
	return function->main_wait_us > notable_us ? example_of(view, function->main_wait) : 0;
}

/* The library function in which most of the self time ran, if that is more than any wait has; otherwise 0. */
static label_id main_library(const struct functions_view *view, const struct function *function)
{
	struct heaviest_parts heaviest = heaviest_of(view, function);
	int64_t least_us = MAX(heaviest.wait.us, function->total_us / MAIN_WAIT_DIVISOR);

	return heaviest.library.us > least_us ? heaviest.library.library : 0;
}

static void add_part(struct functions_view *view, struct self_part part)
{
	struct self_part *sum = table_put(&view->parts, &part, NULL);
	struct heaviest_parts *heaviest = memo_at(&view->heaviest, part.function);
	struct self_part *largest = part.wait ? &heaviest->wait : &heaviest->library;

	sum->us += part.us;
	if (sum->us > largest->us)
		*largest = *sum;
}

static void note_named_caller(struct functions_view *view, label_id function, label_id caller, int64_t us)
{
	struct heaviest_parts *heaviest = memo_at(&view->heaviest, function);

	if (us > heaviest->named_caller_us) {
		heaviest->named_caller = caller;
		heaviest->named_caller_us = us;
	}
}

/* As in the text report, time in a system library counts for the function that called it. */
static void add_total(struct functions_view *view, struct model *model, const struct total *total)
{
	uint32_t wait = wait_name_of(view, model, total->activity);
	const struct path *path = model_path(model, total->thread, total->activity);
	const struct path_step *self = model_own_step(model, path) ?: path->steps.items,
			       *leaf = path_self(path) ?: self;
	label_id caller = model_named_caller(model, path, self);

	functions_add_path(view->functions, path, self, wait, total->us);
	if (caller)
		note_named_caller(view, self->label, caller, total->us);
	if (wait || leaf != self)
		add_part(view, (struct self_part){ self->label, wait, wait ? 0 : leaf->label, 0, total->us });
}

static int64_t value_in(const struct function *function, size_t column)
{
	const int64_t values[] = {
		[FUNC_SELF] = function->self_us,
		[FUNC_SELF_RUNNING] = function->self_running_us,
		[FUNC_SELF_WAITING] = function->self_us - function->self_running_us,
		[FUNC_TOTAL] = function->total_us,
		[FUNC_TOTAL_RUNNING] = function->total_running_us,
		[FUNC_TOTAL_WAITING] = function->total_us - function->total_running_us,
	};

	return column < COUNT_OF(values) ? values[column] : 0;
}

static bool matches(const struct functions_view *view, struct model *model, const struct function *function)
{
	activity_id wait = main_wait(view, function);

	return model_text_matches(model, query_text(model->query, function->label)) ||
	       (wait && model_wait_matches(model, wait)) ||
	       model_label_matches(model, heaviest_of(view, function).library.library);
}

static void fill_list(struct functions_view *view, struct model *model)
{
	size_t sort = view->list.sort_column;
	const function_list *functions = functions_list(view->functions);

	list_clear(&view->list, columns);
	array_each(function, functions) {
		struct list_entry entry = { function->label,
					    function,
					    { value_in(function, sort),
					      sort == FUNC_NAME ? 0 : function->total_us },
					    query_text(model->query, function->label) };

		if (matches(view, model, function))
			array_push(&view->list.rows, entry);
	}
	list_sort_entries(&view->list.rows);
	list_restore_cursor(&view->list);
}

static void build(void *state, struct model *model)
{
	struct functions_view *view = state;

	if (!view->functions) {
		table_init(&view->parts, offsetof(struct self_part, us), sizeof(struct self_part));
		table_init(&view->names, offsetof(struct named_wait, example), sizeof(struct named_wait));
	}
	table_clear(&view->parts);
	view->heaviest.count = 0;
	functions_destroy(view->functions);
	view->functions = functions_create(model->query);
	array_each(total, &model->totals)
		add_total(view, model, total);
	fill_list(view, model);
}

static void draw_row(const struct functions_view *view, struct model *model, struct list_row row)
{
	const struct function *function = row.item;
	activity_id wait = main_wait(view, function);
	label_id library = main_library(view, function);
	uint32_t waiting = wait ? STYLE_CATEGORY + query_category(model->query, wait) : STYLE_PLAIN;
	const uint32_t styles[] = { STYLE_BOLD, STYLE_RUNNING, waiting, STYLE_PLAIN, STYLE_RUNNING, waiting };
	struct line line = list_cell(row, FUNC_NAME);

	for (size_t column = 0; column < COUNT_OF(styles); column++)
		list_put_number(row, column, styles[column],
				describe_share(value_in(function, column), model->us).text);
	list_put_number(row, FUNC_TOTAL_TIME, STYLE_PLAIN, text_duration(function->total_us).text);
	line_take(&line, 1);
	describe_label(model, &line, describe_frame_style(model, function->frame), function->label);
	describe_named_caller(model, &line, heaviest_of(view, function).named_caller);
	line = list_cell(row, FUNC_WAIT);
	if (library && !(wait && value_in(function, FUNC_TOTAL_WAITING) > function->total_running_us))
		line_printf(&line, STYLE_FAINT, "runs in %s", query_text(model->query, library));
	else if (wait)
		describe_wait(model, &line, wait);
}

static void draw_details(const struct functions_view *view, struct model *model, struct area area)
{
	const struct function *function = list_selected(&view->list);
	struct line name = area_take_line(&area), line = area_take_line(&area);

	describe_source(model, &name, function->frame, false);
	describe_label(model, &name, STYLE_BOLD, function->label);
	line_printf(&line, STYLE_PLAIN, "%s in all: %s running", text_duration(function->total_us).text,
		    text_percent(function->total_running_us, function->total_us).text);
	if (function->main_wait) {
		line_printf(&line, STYLE_PLAIN, ", %s in ",
			    text_percent(function->main_wait_us, function->total_us).text);
		describe_wait(model, &line, example_of(view, function->main_wait));
	}
}

static void set_title(struct list_column *column, const char *title)
{
	column->title = title;
	column->width = MAX((int)strlen(title), columns[FUNC_SELF].width);
}

static void draw(void *state, struct model *model, struct area area)
{
	struct functions_view *view = state;
	struct area details = describe_take_details(&area, 2);
	bool wide = area.canvas->width >= WIDE_SCREEN;

	set_title(&view->list.columns[FUNC_SELF_RUNNING],
		  wide ? " SELF RUN" : columns[FUNC_SELF_RUNNING].title);
	set_title(&view->list.columns[FUNC_SELF_WAITING],
		  wide ? "SELF WAIT" : columns[FUNC_SELF_WAITING].title);
	for (struct list_row row = list_draw(&view->list, area); list_next_row(&row);)
		draw_row(view, model, row);
	if (list_selected(&view->list))
		draw_details(view, model, details);
	else
		describe_empty_view(model, view->list.area);
}

static enum action press(void *state, struct model *model, struct input input)
{
	struct functions_view *view = state;

	if (list_press_sort(&view->list, input)) {
		fill_list(view, model);
		return ACTION_NONE;
	}

	enum action action = list_press(&view->list, input);
	const struct function *function = list_selected(&view->list);

	if (action != ACTION_OPEN)
		return action;
	model->drilldown = (struct drilldown){ DRILL_FUNCTION, function->frame, 0 };
	return function->frame ? action : ACTION_NONE;
}

static void deinit(void *state)
{
	struct functions_view *view = state;

	list_deinit(&view->list);
	array_deinit(&view->heaviest);
	table_deinit(&view->parts);
	array_deinit(&view->name_of);
	table_deinit(&view->names);
	functions_destroy(view->functions);
}

static const struct key_hints hints = {
	.actions = { ACTION_OPEN, ACTION_FINDINGS, ACTION_FILTER, ACTION_SORT, ACTION_PAUSE, ACTION_WINDOW,
		     ACTION_SAVE, ACTION_STATES, ACTION_IDLE, ACTION_LINES, ACTION_RESET, ACTION_ALL_FRAMES },
	.open_label = "Callers"
};

const struct view view_functions = { "Functions", &hints, &view_calls, sizeof(struct functions_view),
				     build,	  draw,	  press,       deinit };
