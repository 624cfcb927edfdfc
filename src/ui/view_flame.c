/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The flame graph: a line for each level, and a block for each node that is at least a column wide. */
#include <string.h>

#include "ui/describe.h"
#include "ui/list.h"
#include "ui/name.h"
#include "ui/view.h"

/* A node is remembered by the labels that lead to it, since each refresh makes a new tree. */
typedef ARRAY(label_id) trail;

struct block {
	const struct tree_node *node;
	int x, width;
	int64_t start_us; /* within the zoomed node */
};

struct state {
	struct tree *tree;
	unsigned shape;
	trail zoom, selection;
	bool chosen;

	/* As last laid out: */
	ARRAY(struct block) blocks; /* level by level, from left to right */
	const struct tree_node *zoomed;
	size_t selected;
	int low_level; /* the first on the screen */
	struct area area;
	int width;
};

static void remember(trail *labels, const struct tree_node *node)
{
	array_resize(labels, node->depth);
	for (; node->depth; node = node->parent)
		labels->items[node->depth - 1] = node->step.label;
}

/* Or the nearest ancestor that is still there. */
static const struct tree_node *recall(struct tree *tree, const trail *labels)
{
	const struct tree_node *node = tree_root(tree), *child;

	while (node->depth < labels->count && (child = tree_child(tree, node, labels->items[node->depth])))
		node = child;
	return node;
}

static int column_of(const struct state *state, int64_t us)
{
	return (int)((double)us / (double)state->zoomed->us * state->width + 0.5);
}

static void add_children(struct state *state, struct block parent)
{
	size_t count;
	const struct tree_node *child = tree_children(state->tree, parent.node, &count);

	for (int64_t start_us = parent.start_us; count-- > 0; start_us += child++->us) {
		int x = column_of(state, start_us), width = column_of(state, start_us + child->us) - x;

		/* Rounding alone would give a column to one sliver in many. */
		if (width > 0 && column_of(state, child->us) > 0)
			array_push(&state->blocks, (struct block){ child, x, width, start_us });
	}
}

/* Depth first, a large tree grows several times faster than level by level: its rows stay in the cache. */
static void expand_wide_nodes(const struct state *state)
{
	const struct tree_node *node = state->zoomed;

	do
		node = tree_next(state->tree, node, node->us && column_of(state, node->us) > 0);
	while (node && node->depth > state->zoomed->depth);
}

static void find_selection(struct state *state)
{
	for (const struct tree_node *node = recall(state->tree, &state->selection); node; node = node->parent)
		for (state->selected = 0; state->selected < state->blocks.count; state->selected++)
			if (state->blocks.items[state->selected].node == node)
				return;
}

static void lay_out(struct state *state)
{
	state->zoomed = recall(state->tree, &state->zoom);
	array_resize(&state->blocks, state->zoomed->depth + 1);
	state->blocks.items[0] = (struct block){ tree_root(state->tree), 0, state->width, 0 };
	for (const struct tree_node *node = state->zoomed; node->depth; node = node->parent)
		state->blocks.items[node->depth] = (struct block){ node, 0, state->width, 0 };
	expand_wide_nodes(state);
	for (size_t i = state->zoomed->depth; i < state->blocks.count; i++)
		add_children(state, state->blocks.items[i]);
	find_selection(state);
}

static void build(void *opaque, struct scene *scene)
{
	struct state *state = opaque;

	tree_destroy(state->tree);
	state->tree = scene_tree(scene, 0);
	if (state->shape != scene_tree_shape(scene)) {
		state->zoom.count = state->selection.count = 0;
		state->chosen = false;
	}
	state->shape = scene_tree_shape(scene);
	lay_out(state);
}

static int level_of(const struct state *state, size_t block)
{
	return (int)state->blocks.items[block].node->depth;
}

/* A graph that is too tall opens where its trunk first branches. */
static void skip_trunk(struct state *state, int excess)
{
	state->selected = 0;
	for (size_t i = 0; i < state->blocks.count && level_of(state, i) <= excess; i++)
		if (state->blocks.items[i].width >= state->width * 3 / 4)
			state->selected = i;
	remember(&state->selection, state->blocks.items[state->selected].node);
	state->low_level = level_of(state, state->selected);
}

static void scroll(struct state *state)
{
	int excess = MAX(level_of(state, state->blocks.count - 1) + 1 - state->area.height, 0);

	if (!state->chosen)
		skip_trunk(state, excess);

	int level = level_of(state, state->selected);

	state->low_level = CLAMP(MIN(state->low_level, excess), level - state->area.height + 1, level);
}

/* The root is at the bottom, or at the top if the graph is inverted. */
static struct pen pen_of(const struct state *state, const struct scene *scene, const struct block *block)
{
	int line = (int)block->node->depth - state->low_level;
	int y = state->area.top + (scene->settings.inverted ? line : state->area.height - 1 - line);
	bool shown = line >= 0 && line < state->area.height;

	return (struct pen){ state->area.canvas, block->x, y, block->x + (shown ? block->width : 0) };
}

static const char *name_of(const struct scene *scene, const struct tree_node *node)
{
	return node->depth ? query_text(scene->query, node->step.label) : "all";
}

/* In a narrow block, "[wait:" would leave no room for the call. */
static void draw_name(struct pen *pen, uint32_t style, const char *name, enum path_step_kind kind)
{
	const char *colon = strchr(name, ':');

	if (kind != PATH_FRAME && kind != PATH_GROUP && colon && text_width(name) > (size_t)pen_room(pen)) {
		pen_put(pen, style, "[");
		pen_fit(pen, style, colon + 1, TEXT_CUT_END);
	} else {
		name_draw(pen, style, name);
	}
}

static void draw_block(const struct state *state, struct scene *scene, const struct block *block)
{
	const struct tree_node *node = block->node;
	struct pen pen = pen_of(state, scene, block);
	enum category category = category_main(node->category_us);
	uint32_t style = node->depth < state->zoomed->depth ? STYLE_FAINT : STYLE_BLOCK + category;

	if (block == &state->blocks.items[state->selected])
		style = STYLE_REVERSE | STYLE_BOLD;
	else if (node->depth && scene->settings.filter.text[0] &&
		 scene_label_matches(scene, node->step.label))
		style = STYLE_ALERT;
	pen_put(&pen, style, "│");
	draw_name(&pen, style, name_of(scene, node), node->step.kind);
	pen_put(&pen, style, " ");
	pen_repeat(&pen, style, pen.canvas->colour ? " " : strip_glyph(category), pen_room(&pen));
}

static void draw_details(const struct state *state, struct scene *scene, struct pen pen)
{
	const struct tree_node *node = state->blocks.items[state->selected].node;
	int beyond = level_of(state, state->blocks.count - 1) + 1 - state->low_level - state->area.height;

	if (beyond > 0 && pen_room(&pen) > 60) {
		struct pen right = pen_take_right(&pen, 16);

		pen_printf(&right, STYLE_FAINT, " %s %d more level%s", scene->settings.inverted ? "↓" : "↑",
			   beyond, text_plural(beyond));
	}
	pen_printf(&pen, STYLE_PLAIN, "%s, %s, %s running: ", text_percent(node->us, scene->us).text,
		   text_duration(node->us).text,
		   text_percent(node->category_us[CATEGORY_RUNNING], node->us).text);
	name_draw(&pen, STYLE_BOLD, name_of(scene, node));
}

static void draw(void *opaque, struct scene *scene, struct area area)
{
	struct state *state = opaque;
	struct area details = area_take_bottom(&area, area.height > 3);

	if (!state->zoomed->us || !area.height) {
		describe_emptiness(scene, area);
		return;
	}
	state->area = area;
	state->width = area.canvas->width;
	lay_out(state);
	scroll(state);
	array_each(block, &state->blocks)
		draw_block(state, scene, block);
	draw_details(state, scene, area_take_line(&details));
}

static void choose(struct state *state, size_t block)
{
	state->selected = block;
	state->chosen = true;
	remember(&state->selection, state->blocks.items[block].node);
}

/* Away from the root it takes the widest child. */
static void climb(struct state *state, int levels)
{
	for (; levels; levels -= levels > 0 ? 1 : -1) {
		const struct tree_node *from = state->blocks.items[state->selected].node, *best = NULL;

		for (size_t i = 0; i < state->blocks.count; i++) {
			const struct tree_node *node = state->blocks.items[i].node;

			if (levels < 0 ? node == from->parent :
					 node->parent == from && (!best || node->us > best->us)) {
				best = node;
				state->selected = i;
			}
		}
		if (!best)
			break;
	}
	choose(state, state->selected);
}

static void step_aside(struct state *state, size_t block)
{
	if (block < state->blocks.count && level_of(state, block) == level_of(state, state->selected))
		choose(state, block);
}

static void zoom(struct state *state, const struct tree_node *node)
{
	choose(state, state->selected);
	remember(&state->zoom, node);
	lay_out(state);
}

static void click(struct state *state, const struct scene *scene, struct input input)
{
	for (size_t i = 0; i < state->blocks.count; i++) {
		struct pen pen = pen_of(state, scene, &state->blocks.items[i]);

		if (!pen_covers(&pen, input.x, input.y))
			continue;
		if (i == state->selected)
			zoom(state, state->blocks.items[i].node);
		else
			choose(state, i);
		return;
	}
}

/* How far an input moves away from the root.  Home is the root, whichever way up. */
static int levels_for(const struct state *state, const struct scene *scene, int key)
{
	int down = (int)list_distance(key, state->area.height, level_of(state, state->blocks.count - 1));

	return scene->settings.inverted || keys_action(key) == ACTION_HOME || keys_action(key) == ACTION_END ?
		       down :
		       -down;
}

static enum action press(void *opaque, struct scene *scene, struct input input)
{
	struct state *state = opaque;
	enum action action = keys_action(input.key);

	if (input.key == INPUT_CLICK)
		click(state, scene, input);
	else if (levels_for(state, scene, input.key))
		climb(state, levels_for(state, scene, input.key));
	else if (action == ACTION_LEFT || action == ACTION_RIGHT)
		step_aside(state, action == ACTION_LEFT ? state->selected - 1 : state->selected + 1);
	else if (action == ACTION_OPEN)
		zoom(state, state->blocks.items[state->selected].node);
	else if (action == ACTION_BACK && state->zoomed->depth)
		zoom(state, tree_root(state->tree));
	else
		return action;
	return ACTION_NONE;
}

static void deinit(void *opaque)
{
	struct state *state = opaque;

	array_deinit(&state->blocks);
	array_deinit(&state->selection);
	array_deinit(&state->zoom);
	tree_destroy(state->tree);
}

static const struct hint hints[] = {
	{ ACTION_OPEN, "Zoom" },
	{ ACTION_BACK, "Unzoom" },
	{ ACTION_FILTER, NULL },
	{ ACTION_INVERT, NULL },
	{ ACTION_PAUSE, NULL },
	{ ACTION_WINDOW, NULL },
	{ ACTION_STATES, NULL },
	{ ACTION_SAVE, NULL },
	{ ACTION_PLUMBING, NULL },
	{ ACTION_PARKED, NULL },
	{ 0 },
};

const struct view view_flame = { "Flame", hints, NULL, sizeof(struct state), build, draw, press, deinit };
