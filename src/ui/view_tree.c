/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The call tree, top-down or bottom-up.  Until the user takes over, it stands open along its hottest path. */
#include <limits.h>
#include <string.h>

#include "ui/columns.h"
#include "ui/describe.h"
#include "ui/list.h"
#include "ui/name.h"
#include "ui/view.h"

enum { TOTAL, SELF, RUNNING, TIME, BAR, NAME };

static const struct column table[] = {
	[TOTAL] = { "TOTAL", 5, .figure = true },
	[SELF] = { "SELF", 5, .min_screen = 50, .figure = true },
	[RUNNING] = { "RUN", 5, .min_screen = 60, .figure = true },
	[TIME] = { "TIME", 8, .min_screen = 100, .figure = true },
	[BAR] = { "", 6, .stretch = 1, .max_width = 20, .min_screen = 70 },
	[NAME] = { "CALLS", 8, .stretch = 12 },
	{ 0 },
};

struct state {
	struct tree *tree;
	rank_list roots;
	struct table open;		       /* the identities of the open branches */
	unsigned shape;			       /* the settings that the identities hold for */
	ARRAY(const struct tree_node *) nodes; /* the list's rows */
	struct column table[COUNT_OF(table)];
	struct columns columns;
	struct list list;
};

static bool is_open(const struct state *state, uint64_t identity)
{
	return table_find(&state->open, &identity) != NULL;
}

/* Opens a branch and, below it, each heaviest child that has at least `percent` of its parent's time. */
static void open_path(struct state *state, const struct tree_node *node, uint64_t identity, int percent)
{
	for (size_t count;;) {
		const struct tree_node *child = tree_children(state->tree, node, &count);

		if (!count)
			return;
		table_put(&state->open, &identity, NULL);
		if (child->us < node->us / 100 * percent)
			return;
		identity = view_mix(identity, child->step.label);
		node = child;
	}
}

static void list_branch(struct state *state, const struct tree_node *node)
{
	ARRAY(uint64_t) identities = { 0 }; /* of the latest node at each depth */

	array_push(&identities, 0);
	do {
		identities.count = node->depth;
		array_push(&identities, view_mix(*array_last(&identities), node->step.label));
		array_push(&state->nodes, node);
		list_add(&state->list, *array_last(&identities));
		node = tree_next(state->tree, node, is_open(state, *array_last(&identities)));
	} while (node && node->depth > 1);
	array_deinit(&identities);
}

static const struct tree_node *root_at(const struct state *state, const struct rank *rank)
{
	size_t count;

	return &tree_children(state->tree, tree_root(state->tree), &count)[rank->index];
}

static void list_nodes(struct state *state)
{
	state->nodes.count = 0;
	list_clear(&state->list);
	array_each(rank, &state->roots)
		list_branch(state, root_at(state, rank));
	list_settle(&state->list);
}

/* Threads that live as long have as much time, so they rank by the part of it that they did not rest. */
static void rank_roots(struct state *state, const struct scene *scene)
{
	size_t count;
	const struct tree_node *node = tree_children(state->tree, tree_root(state->tree), &count);

	state->roots.count = 0;
	for (uint32_t i = 0; i < count; i++, node++) {
		int64_t resting_us = node->step.kind == PATH_GROUP ? node->category_us[CATEGORY_SLEEP] +
									     node->category_us[CATEGORY_IO] :
								     0;

		array_push(&state->roots, (struct rank){ { node->us - resting_us, node->us },
							 query_text(scene->query, node->step.label),
							 i });
	}
	ranks_sort(&state->roots);
}

/* Bottom-up, self time is the total of the outermost rows, and needs no column. */
static void make_columns(struct state *state, bool inverted)
{
	memcpy(state->table, table, sizeof(table));
	state->columns.table = state->table;
	if (inverted) {
		state->table[SELF].min_screen = INT_MAX;
		state->table[NAME].title = "CALLERS, innermost first";
	}
}

static void build(void *opaque, struct scene *scene)
{
	struct state *state = opaque;

	if (!state->tree)
		table_init(&state->open, sizeof(uint64_t), sizeof(uint64_t));
	make_columns(state, scene->settings.inverted);
	tree_destroy(state->tree);
	state->tree = scene_tree(scene, TREE_BY_TIME);
	if (state->shape != scene_tree_shape(scene))
		list_rewind(&state->list);
	state->shape = scene_tree_shape(scene);
	rank_roots(state, scene);
	if (!state->list.chosen && state->roots.count) {
		const struct tree_node *hottest = root_at(state, state->roots.items);

		table_clear(&state->open);
		open_path(state, hottest, view_mix(0, hottest->step.label), 0);
	}
	list_nodes(state);
}

/* Deep rows keep room for their names: the indent shifts left as the selection goes down. */
static int indent_of(const struct state *state, const struct tree_node *node, int room)
{
	int shift = MAX((int)state->nodes.items[state->list.cursor]->depth - room / 3, 1);

	return CLAMP((int)node->depth - shift, 0, room * 3 / 5);
}

static void draw_row(const struct state *state, struct scene *scene, struct list_line line)
{
	const struct columns *columns = &state->columns;
	const struct tree_node *node = state->nodes.items[line.row];
	struct pen name = columns_pen(columns, NAME, line.pen);
	const char *mark = is_open(state, state->list.rows.items[line.row]) ? "▾ " : "▸ ";
	int64_t self_us = tree_self_us(state->tree, node);

	columns_put_figure(columns, TOTAL, line.pen, STYLE_BOLD, text_percent(node->us, scene->us).text);
	columns_put_figure(columns, SELF, line.pen, STYLE_PLAIN, describe_share(self_us, scene->us).text);
	columns_put_figure(columns, RUNNING, line.pen, STYLE_CATEGORY + CATEGORY_RUNNING,
			   describe_share(node->category_us[CATEGORY_RUNNING], scene->us).text);
	columns_put_figure(columns, TIME, line.pen, STYLE_PLAIN, text_duration(node->us).text);
	describe_bar(columns_pen(columns, BAR, line.pen), node->category_us, scene->us);
	pen_take(&name, indent_of(state, node, pen_room(&name)));
	pen_put(&name, STYLE_FAINT, node->ending_us < node->us ? mark : "  ");
	name_draw(&name, describe_step_style(scene, &node->step, category_main(node->category_us)),
		  query_text(scene->query, node->step.label));
}

static void draw(void *opaque, struct scene *scene, struct area area)
{
	struct state *state = opaque;

	columns_draw_heading(&state->columns, &area);
	list_place(&state->list, area);
	for (struct list_line line; list_next(&state->list, &line);)
		draw_row(state, scene, line);
	if (!state->nodes.count)
		describe_emptiness(scene, area);
}

static void select_parent(struct state *state)
{
	const struct tree_node *parent = state->nodes.items[state->list.cursor]->parent;

	for (size_t row = state->list.cursor; row-- > 0;)
		if (state->nodes.items[row] == parent)
			list_select(&state->list, row);
}

static enum action press(void *opaque, UNUSED struct scene *scene, struct input input)
{
	struct state *state = opaque;
	enum action action = list_press(&state->list, input);

	if ((action != ACTION_OPEN && action != ACTION_LEFT && action != ACTION_RIGHT) || !state->nodes.count)
		return action;
	list_select(&state->list, state->list.cursor);

	bool open = is_open(state, state->list.choice);

	if (open && action == ACTION_RIGHT)
		list_select(&state->list, MIN(state->list.cursor + 1, state->nodes.count - 1));
	else if (open)
		table_remove(&state->open, &state->list.choice);
	else if (action == ACTION_LEFT)
		select_parent(state);
	else
		open_path(state, state->nodes.items[state->list.cursor], state->list.choice, 90);
	list_nodes(state);
	return ACTION_NONE;
}

static void deinit(void *opaque)
{
	struct state *state = opaque;

	list_deinit(&state->list);
	array_deinit(&state->nodes);
	array_deinit(&state->roots);
	table_deinit(&state->open);
	tree_destroy(state->tree);
}

static const struct hint hints[] = {
	{ ACTION_OPEN, "Open/close" },
	{ ACTION_INVERT, NULL },
	{ ACTION_FILTER, NULL },
	{ ACTION_PAUSE, NULL },
	{ ACTION_WINDOW, NULL },
	{ ACTION_STATES, NULL },
	{ ACTION_PLUMBING, NULL },
	{ ACTION_LINES, NULL },
	{ ACTION_PARKED, NULL },
	{ ACTION_SAVE, NULL },
	{ 0 },
};

const struct view view_tree = { "Tree", hints, NULL, sizeof(struct state), build, draw, press, deinit };
