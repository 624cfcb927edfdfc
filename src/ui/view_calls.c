/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The page of one function's callers and callees.  Enter on one of them moves the page to that function. */
#include "ui/describe.h"
#include "ui/view.h"

enum { CALLS_SHARE, CALLS_TIME, CALLS_RUNNING, CALLS_BAR, CALLS_NAME };
enum call_side { CALLERS, CALLEES, CALL_SIDES };
enum { TITLE_FIGURES_WIDTH = 44 }; /* of the words after the function's name */

static const struct list_column columns[LIST_MAX_COLUMNS] = {
	[CALLS_SHARE] = { "SHARE", 6, .numeric = true },
	[CALLS_TIME] = { "TIME", 8, .min_screen = 40, .numeric = true },
	[CALLS_RUNNING] = { "RUN", 6, .min_screen = 50, .numeric = true },
	[CALLS_BAR] = { "", 10, .stretch = 1, .max_width = 30, .min_screen = 70 },
	[CALLS_NAME] = { "FUNCTION", 8, .stretch = 6 },
};

struct calls_view {
	struct tree *trees[CALL_SIDES]; /* one level deep */
	ARRAY(frame_id) visited;	/* the functions to which Esc returns */
	struct list list;
};

static bool is_function(const struct model *model, const struct path_step *step, string_id function)
{
	return step->kind == PATH_FRAME && profile_frame(model->profile, step->frame)->function == function;
}

/* If the function is recursive, its outermost frame gives the caller, and its innermost frame the callee. */
static void add_total(struct calls_view *view, struct model *model, const struct total *total,
		      string_id function)
{
	const struct path *path = model_path(model, total->thread, total->activity);
	const struct path_step *outer = path->steps.items, *end = outer + path->own_count, *inner = end - 1;

	while (outer < end && !is_function(model, outer, function))
		outer++;
	if (outer == end)
		return;
	while (!is_function(model, inner, function))
		inner--;

	enum category category = query_category(model->query, total->activity);
	struct path_step root = { query_label(model->query, "[no caller]"), PATH_GROUP, 0 };
	struct path_step self = { query_label(model->query, "[its own code]"), PATH_GROUP, 0 };

	tree_add_steps(view->trees[CALLERS], outer > path->steps.items ? outer - 1 : &root, 1, category,
		       total->us);
	tree_add_steps(view->trees[CALLEES], inner + 1 < end ? inner + 1 : &self, 1, category, total->us);
}

static void list_side(struct calls_view *view, enum call_side side)
{
	size_t count;
	const struct tree_node *nodes =
		tree_children(view->trees[side], tree_root(view->trees[side]), &count);

	list_add(&view->list, LIST_UNSELECTABLE, NULL);
	for (const struct tree_node *node = nodes; count-- > 0; node++)
		list_add(&view->list, (uint64_t)node->step.label * CALL_SIDES + side, node);
}

static void build(void *state, struct model *model)
{
	struct calls_view *view = state;
	string_id function = profile_frame(model->profile, model->drilldown.id)->function;

	for (enum call_side side = 0; side < CALL_SIDES; side++) {
		tree_destroy(view->trees[side]);
		view->trees[side] = tree_create(model->query, TREE_BY_TIME);
	}
	array_each(total, &model->totals)
		add_total(view, model, total, function);
	list_clear(&view->list, columns);
	for (enum call_side side = 0; side < CALL_SIDES; side++)
		list_side(view, side);
	list_restore_cursor(&view->list);
}

static void draw_row(struct model *model, struct list_row row, int64_t whole_us)
{
	const struct tree_node *node = row.item;
	struct line name = list_cell(row, CALLS_NAME);

	if (!node) {
		line_put(&row.line, STYLE_EMPHASIS, row.index ? "Callees" : "Callers");
		return;
	}
	list_put_number(row, CALLS_SHARE, STYLE_BOLD, text_percent(node->us, whole_us).text);
	list_put_number(row, CALLS_TIME, STYLE_PLAIN, text_duration(node->us).text);
	list_put_number(row, CALLS_RUNNING, STYLE_RUNNING,
			describe_share(node->category_us[CATEGORY_RUNNING], whole_us).text);
	describe_bar(list_cell(row, CALLS_BAR), node->category_us, whole_us);
	describe_source(model, &name, node->step.frame, false);
	describe_label(model, &name, STYLE_PLAIN, node->step.label);
}

static void draw(void *state, struct model *model, struct area area)
{
	struct calls_view *view = state;
	int64_t us = tree_root(view->trees[CALLERS])->us;
	struct line title = area_take_line(&area), name = title;

	name.end -= MIN(line_room(&title) / 2, TITLE_FIGURES_WIDTH);
	describe_label(model, &name, STYLE_BOLD, query_frame_label(model->query, model->drilldown.id));
	title.x = name.x;
	line_printf(&title, STYLE_PLAIN, " has %s (%s); shares are of that", text_duration(us).text,
		    text_percent(us, model->us).text);
	for (struct list_row row = list_draw(&view->list, area); list_next_row(&row);)
		draw_row(model, row, us);
}

static enum action visit(struct calls_view *view, struct model *model, frame_id frame)
{
	model->drilldown.id = frame;
	build(view, model);
	list_rewind(&view->list);
	return ACTION_NONE;
}

static enum action press(void *state, struct model *model, struct input input)
{
	struct calls_view *view = state;
	enum action action = list_press(&view->list, input);

	if (action == ACTION_BACK && view->visited.count)
		return visit(view, model, view->visited.items[--view->visited.count]);
	if (action != ACTION_OPEN)
		return action;

	const struct tree_node *node = list_selected(&view->list);

	if (node->step.kind != PATH_FRAME)
		return ACTION_NONE;
	array_push(&view->visited, model->drilldown.id);
	return visit(view, model, node->step.frame);
}

static void deinit(void *state)
{
	struct calls_view *view = state;

	list_deinit(&view->list);
	array_deinit(&view->visited);
	for (enum call_side side = 0; side < CALL_SIDES; side++)
		tree_destroy(view->trees[side]);
}

static const struct key_hints hints = { .actions = { ACTION_BACK, ACTION_OPEN, ACTION_LINES, ACTION_PAUSE,
						     ACTION_WINDOW, ACTION_STATES, ACTION_ALL_FRAMES },
					.open_label = "Follow" };

const struct view view_calls = {
	"Calls", &hints, NULL, sizeof(struct calls_view), build, draw, press, deinit
};
