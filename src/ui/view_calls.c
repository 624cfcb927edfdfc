/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One function's callers and callees.  Opening one of them makes it the subject. */
#include "analysis/tree.h"
#include "ui/columns.h"
#include "ui/describe.h"
#include "ui/list.h"
#include "ui/name.h"
#include "ui/view.h"

enum { SHARE, TIME, RUNNING, BAR, NAME };
enum side { CALLERS, CALLEES, SIDES };

static const struct column table[] = {
	[SHARE] = { "SHARE", 6, .figure = true },
	[TIME] = { "TIME", 8, .min_screen = 40, .figure = true },
	[RUNNING] = { "RUN", 6, .min_screen = 50, .figure = true },
	[BAR] = { "", 10, .stretch = 1, .max_width = 30, .min_screen = 70 },
	[NAME] = { "FUNCTION", 8, .stretch = 6 },
	{ 0 },
};

struct row {
	enum side side;
	const struct tree_node *node; /* NULL for the heading */
};

struct state {
	struct tree *trees[SIDES]; /* one level deep */
	ARRAY(struct row) rows;
	ARRAY(frame_id) visited;
	struct columns columns;
	struct list list;
};

static bool is_subject(const struct scene *scene, const struct path_step *step, string_id function)
{
	return step->kind == PATH_FRAME && profile_frame(scene->profile, step->frame)->function == function;
}

/* Under recursion the outermost call has the caller, and the innermost the callee. */
static void add_row(struct state *state, struct scene *scene, const struct total *row, string_id function)
{
	const struct path *path = scene_path(scene, row->thread, row->activity);
	const struct path_step *outer = path->steps.items, *end = outer + path->own_count, *inner = end - 1;

	while (outer < end && !is_subject(scene, outer, function))
		outer++;
	if (outer == end)
		return;
	while (!is_subject(scene, inner, function))
		inner--;

	enum category category = query_category(scene->query, row->activity);
	struct path_step root = { query_label(scene->query, "[no caller]"), PATH_GROUP, 0 };
	struct path_step self = { query_label(scene->query, "[its own code]"), PATH_GROUP, 0 };

	tree_add_steps(state->trees[CALLERS], outer > path->steps.items ? outer - 1 : &root, 1, category,
		       row->us);
	tree_add_steps(state->trees[CALLEES], inner + 1 < end ? inner + 1 : &self, 1, category, row->us);
}

static void list_side(struct state *state, enum side side)
{
	size_t count;
	const struct tree_node *nodes =
		tree_children(state->trees[side], tree_root(state->trees[side]), &count);

	array_push(&state->rows, (struct row){ side, NULL });
	list_add(&state->list, LIST_HEADING);
	for (const struct tree_node *node = nodes; count-- > 0; node++) {
		array_push(&state->rows, (struct row){ side, node });
		list_add(&state->list, (uint64_t)node->step.label * SIDES + side);
	}
}

static void build(void *opaque, struct scene *scene)
{
	struct state *state = opaque;
	string_id function = profile_frame(scene->profile, scene->subject.id)->function;

	state->columns.table = table;
	for (enum side side = 0; side < SIDES; side++) {
		tree_destroy(state->trees[side]);
		state->trees[side] = tree_create(scene->query, TREE_BY_TIME);
	}
	array_each(row, &scene->rows)
		add_row(state, scene, row, function);
	state->rows.count = 0;
	list_clear(&state->list);
	for (enum side side = 0; side < SIDES; side++)
		list_side(state, side);
	list_settle(&state->list);
}

static void draw_row(const struct state *state, struct scene *scene, struct list_line line, int64_t whole_us)
{
	const struct row *row = &state->rows.items[line.row];
	const struct tree_node *node = row->node;
	struct pen name = columns_pen(&state->columns, NAME, line.pen);

	if (!node) {
		pen_put(&line.pen, STYLE_ACCENT | STYLE_BOLD, row->side == CALLERS ? "Callers" : "Callees");
		return;
	}
	columns_put_figure(&state->columns, SHARE, line.pen, STYLE_BOLD,
			   text_percent(node->us, whole_us).text);
	columns_put_figure(&state->columns, TIME, line.pen, STYLE_PLAIN, text_duration(node->us).text);
	columns_put_figure(&state->columns, RUNNING, line.pen, STYLE_CATEGORY + CATEGORY_RUNNING,
			   describe_share(node->category_us[CATEGORY_RUNNING], whole_us).text);
	describe_bar(columns_pen(&state->columns, BAR, line.pen), node->category_us, whole_us);
	describe_source(scene, &name, node->step.frame, false);
	name_draw(&name, STYLE_PLAIN, query_text(scene->query, node->step.label));
}

static void draw(void *opaque, struct scene *scene, struct area area)
{
	struct state *state = opaque;
	int64_t us = tree_root(state->trees[CALLERS])->us;
	struct pen title = area_take_line(&area), name = title;

	name.end -= MIN(pen_room(&title) / 2, 44);
	name_draw(&name, STYLE_BOLD,
		  query_text(scene->query, query_frame_label(scene->query, scene->subject.id)));
	title.x = name.x;
	pen_printf(&title, STYLE_PLAIN, " has %s (%s); shares are of that", text_duration(us).text,
		   text_percent(us, scene->us).text);
	columns_draw_heading(&state->columns, &area);
	list_place(&state->list, area);
	for (struct list_line line; list_next(&state->list, &line);)
		draw_row(state, scene, line, us);
}

static enum action visit(struct state *state, struct scene *scene, frame_id frame)
{
	scene->subject.id = frame;
	build(state, scene);
	list_rewind(&state->list);
	return ACTION_NONE;
}

static enum action press(void *opaque, struct scene *scene, struct input input)
{
	struct state *state = opaque;
	enum action action = list_press(&state->list, input);

	if (action == ACTION_BACK && state->visited.count)
		return visit(state, scene, state->visited.items[--state->visited.count]);
	if (action != ACTION_OPEN)
		return action;

	const struct path_step *step = &state->rows.items[state->list.cursor].node->step;

	if (step->kind != PATH_FRAME)
		return ACTION_NONE;
	array_push(&state->visited, scene->subject.id);
	return visit(state, scene, step->frame);
}

static void deinit(void *opaque)
{
	struct state *state = opaque;

	list_deinit(&state->list);
	array_deinit(&state->visited);
	array_deinit(&state->rows);
	for (enum side side = 0; side < SIDES; side++)
		tree_destroy(state->trees[side]);
}

static const struct hint hints[] = {
	{ ACTION_BACK, NULL },	 { ACTION_OPEN, "Follow" }, { ACTION_LINES, NULL },    { ACTION_PAUSE, NULL },
	{ ACTION_WINDOW, NULL }, { ACTION_STATES, NULL },   { ACTION_PLUMBING, NULL }, { 0 },
};

const struct view view_calls = { "Calls", hints, NULL, sizeof(struct state), build, draw, press, deinit };
