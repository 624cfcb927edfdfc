/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The Flame tab: a line for each level of the tree, and a block for each node at least a column wide. */
#include <string.h>

#include "ui/describe.h"
#include "ui/view.h"

/* The note "↑ 3 more levels" takes NOTE_WIDTH columns, of a line that has at least WIDTH_FOR_NOTE. */
enum { NOTE_WIDTH = 16, WIDTH_FOR_NOTE = 61, HEIGHT_FOR_DETAILS = 4 };

/* Each refresh makes a new tree, so a node is identified by the labels on the path from the root to it. */
typedef ARRAY(label_id) label_path;

struct flame_block {
	const struct tree_node *node;
	int x, width;
	int64_t start_us; /* the time of the blocks to its left, within the zoomed node */
};

struct flame_view {
	struct tree *tree;
	unsigned shape; /* see model_rebuild_tree */
	label_path zoom, selection;
	bool chosen; /* the user has moved the selection */

	/* Set by the latest lay_out and draw: */
	ARRAY(struct flame_block) blocks; /* level by level, from left to right */
	const struct tree_node *zoomed;
	size_t selected;
	int low_level; /* the level nearest the root that is on the screen */
	struct area area;
	int width;
};

static void save_path(label_path *labels, const struct tree_node *node)
{
	array_resize(labels, node->depth);
	for (; node->depth; node = node->parent)
		labels->items[node->depth - 1] = node->step.label;
}

/* The node at the end of the path or, if the tree no longer has it, its nearest ancestor. */
static const struct tree_node *find_path(struct tree *tree, const label_path *labels)
{
	const struct tree_node *node = tree_root(tree), *child;

	while (node->depth < labels->count && (child = tree_child(tree, node, labels->items[node->depth])))
		node = child;
	return node;
}

static int column_of(const struct flame_view *view, int64_t us)
{
	return (int)((double)us / (double)view->zoomed->us * view->width + 0.5);
}

static void add_children(struct flame_view *view, struct flame_block parent)
{
	size_t count;
	const struct tree_node *child = tree_children(view->tree, parent.node, &count);

	for (int64_t start_us = parent.start_us; count-- > 0; start_us += child++->us) {
		int x = column_of(view, start_us), width = column_of(view, start_us + child->us) - x;

		/* The rounded edges alone would give a column to an arbitrary one of many thin nodes. */
		if (width > 0 && column_of(view, child->us) > 0)
			array_push(&view->blocks, (struct flame_block){ child, x, width, start_us });
	}
}

/*
 * The tree computes children on demand.  Asking for them depth first is several times faster on a large
 * tree than add_children's level order, because a branch's data stays in the CPU cache.
 */
static void expand_wide_nodes(const struct flame_view *view)
{
	const struct tree_node *node = view->zoomed;

	do
		node = tree_next(view->tree, node, node->us && column_of(view, node->us) > 0);
	while (node && node->depth > view->zoomed->depth);
}

static void find_selection(struct flame_view *view)
{
	for (const struct tree_node *node = find_path(view->tree, &view->selection); node;
	     node = node->parent)
		for (view->selected = 0; view->selected < view->blocks.count; view->selected++)
			if (view->blocks.items[view->selected].node == node)
				return;
}

static void lay_out(struct flame_view *view)
{
	view->zoomed = find_path(view->tree, &view->zoom);
	array_resize(&view->blocks, view->zoomed->depth + 1);
	view->blocks.items[0] = (struct flame_block){ tree_root(view->tree), 0, view->width, 0 };
	for (const struct tree_node *node = view->zoomed; node->depth; node = node->parent)
		view->blocks.items[node->depth] = (struct flame_block){ node, 0, view->width, 0 };
	expand_wide_nodes(view);
	for (size_t i = view->zoomed->depth; i < view->blocks.count; i++)
		add_children(view, view->blocks.items[i]);
	find_selection(view);
}

static void build(void *state, struct model *model)
{
	struct flame_view *view = state;

	if (model_rebuild_tree(model, &view->tree, 0, &view->shape)) {
		view->zoom.count = view->selection.count = 0;
		view->chosen = false;
	}
	lay_out(view);
}

static int level_of(const struct flame_view *view, size_t block)
{
	return (int)view->blocks.items[block].node->depth;
}

/* If the graph is `excess` levels too tall, scrolls past those in which one block has 3/4 of the width. */
static void skip_trunk(struct flame_view *view, int excess)
{
	view->selected = 0;
	for (size_t i = 0; i < view->blocks.count && level_of(view, i) <= excess; i++)
		if (view->blocks.items[i].width >= view->width * 3 / 4)
			view->selected = i;
	save_path(&view->selection, view->blocks.items[view->selected].node);
	view->low_level = level_of(view, view->selected);
}

static void scroll(struct flame_view *view)
{
	int excess = MAX(level_of(view, view->blocks.count - 1) + 1 - view->area.height, 0);

	if (!view->chosen)
		skip_trunk(view, excess);

	int level = level_of(view, view->selected);

	view->low_level = CLAMP(MIN(view->low_level, excess), level - view->area.height + 1, level);
}

/* The root is at the bottom, or at the top if the graph is inverted. */
static struct line line_of(const struct flame_view *view, const struct model *model,
			   const struct flame_block *block)
{
	int offset = (int)block->node->depth - view->low_level;
	int y = view->area.top + (model->settings.inverted ? offset : view->area.height - 1 - offset);
	bool shown = offset >= 0 && offset < view->area.height;

	return (struct line){ view->area.canvas, block->x, y, block->x + (shown ? block->width : 0) };
}

static const char *name_of(const struct model *model, const struct tree_node *node)
{
	return node->depth ? query_text(model->query, node->step.label) : "all";
}

/* In a narrow block, "[wait:read]" is shortened to "[read]", since the prefix would take all the room. */
static void draw_name(struct line *line, uint32_t style, const char *name, enum path_step_kind kind)
{
	const char *colon = strchr(name, ':');

	if (kind != PATH_FRAME && kind != PATH_GROUP && colon && text_width(name) > (size_t)line_room(line)) {
		line_put(line, style, "[");
		line_fit(line, style, colon + 1, TEXT_CUT_END);
	} else {
		describe_name(line, style, name);
	}
}

static void draw_block(const struct flame_view *view, struct model *model, const struct flame_block *block)
{
	const struct tree_node *node = block->node;
	struct line line = line_of(view, model, block);
	enum category category = category_main(node->category_us);
	uint32_t style = node->depth < view->zoomed->depth ? STYLE_FAINT : STYLE_BLOCK + category;

	if (block == &view->blocks.items[view->selected])
		style = STYLE_REVERSE | STYLE_BOLD;
	else if (node->depth && model_has_filter(model) && model_label_matches(model, node->step.label))
		style = STYLE_ALERT;
	line_put(&line, style, "│");
	draw_name(&line, style, name_of(model, node), node->step.kind);
	line_put(&line, style, " ");
	line_repeat(&line, style, line.canvas->colour ? " " : canvas_category_glyph(category),
		    line_room(&line));
}

static void draw_details(const struct flame_view *view, struct model *model, struct line line)
{
	const struct tree_node *node = view->blocks.items[view->selected].node;
	int beyond = level_of(view, view->blocks.count - 1) + 1 - view->low_level - view->area.height;

	if (beyond > 0 && line_room(&line) >= WIDTH_FOR_NOTE) {
		struct line right = line_take_right(&line, NOTE_WIDTH);

		line_printf(&right, STYLE_FAINT, " %s %d more level%s", model->settings.inverted ? "↓" : "↑",
			    beyond, text_plural(beyond));
	}
	line_printf(&line, STYLE_PLAIN, "%s, %s, %s running: ", text_percent(node->us, model->us).text,
		    text_duration(node->us).text,
		    text_percent(node->category_us[CATEGORY_RUNNING], node->us).text);
	describe_name(&line, STYLE_BOLD, name_of(model, node));
}

static void draw(void *state, struct model *model, struct area area)
{
	struct flame_view *view = state;
	struct area details = area_take_bottom(&area, area.height >= HEIGHT_FOR_DETAILS);

	if (!view->zoomed->us || !area.height) {
		describe_empty_view(model, area);
		return;
	}
	view->area = area;
	view->width = area.canvas->width;
	lay_out(view);
	scroll(view);
	array_each(block, &view->blocks)
		draw_block(view, model, block);
	draw_details(view, model, area_take_line(&details));
}

static void choose(struct flame_view *view, size_t block)
{
	view->selected = block;
	view->chosen = true;
	save_path(&view->selection, view->blocks.items[block].node);
}

/* Moves the selection to its widest child, `levels` times, or to its parent if `levels` is negative. */
static void move_levels(struct flame_view *view, int levels)
{
	for (; levels; levels -= levels > 0 ? 1 : -1) {
		const struct tree_node *from = view->blocks.items[view->selected].node, *best = NULL;

		for (size_t i = 0; i < view->blocks.count; i++) {
			const struct tree_node *node = view->blocks.items[i].node;

			if (levels < 0 ? node == from->parent :
					 node->parent == from && (!best || node->us > best->us)) {
				best = node;
				view->selected = i;
			}
		}
		if (!best)
			break;
	}
	choose(view, view->selected);
}

static void move_sideways(struct flame_view *view, size_t block)
{
	if (block < view->blocks.count && level_of(view, block) == level_of(view, view->selected))
		choose(view, block);
}

static void zoom(struct flame_view *view, const struct tree_node *node)
{
	choose(view, view->selected);
	save_path(&view->zoom, node);
	lay_out(view);
}

static void click(struct flame_view *view, const struct model *model, struct input input)
{
	for (size_t i = 0; i < view->blocks.count; i++) {
		struct line line = line_of(view, model, &view->blocks.items[i]);

		if (!line_covers(&line, input.x, input.y))
			continue;
		if (i == view->selected)
			zoom(view, view->blocks.items[i].node);
		else
			choose(view, i);
		return;
	}
}

/* The levels by which a key moves away from the root.  Home goes to the root, inverted or not. */
static int levels_for(const struct flame_view *view, const struct model *model, int key)
{
	int down = (int)list_distance(key, view->area.height, level_of(view, view->blocks.count - 1));

	return model->settings.inverted || keys_action(key) == ACTION_HOME || keys_action(key) == ACTION_END ?
		       down :
		       -down;
}

static enum action press(void *state, struct model *model, struct input input)
{
	struct flame_view *view = state;
	enum action action = keys_action(input.key);

	if (input.key == INPUT_CLICK)
		click(view, model, input);
	else if (levels_for(view, model, input.key))
		move_levels(view, levels_for(view, model, input.key));
	else if (action == ACTION_LEFT || action == ACTION_RIGHT)
		move_sideways(view, action == ACTION_LEFT ? view->selected - 1 : view->selected + 1);
	else if (action == ACTION_OPEN)
		zoom(view, view->blocks.items[view->selected].node);
	else if (action == ACTION_BACK && view->zoomed->depth)
		zoom(view, tree_root(view->tree));
	else
		return action;
	return ACTION_NONE;
}

static void deinit(void *state)
{
	struct flame_view *view = state;

	array_deinit(&view->blocks);
	array_deinit(&view->selection);
	array_deinit(&view->zoom);
	tree_destroy(view->tree);
}

static const struct key_hints hints = { .actions = { ACTION_OPEN, ACTION_BACK, ACTION_FILTER, ACTION_INVERT,
						     ACTION_PAUSE, ACTION_WINDOW, ACTION_STATES, ACTION_SAVE,
						     ACTION_ALL_FRAMES, ACTION_IDLE },
					.open_label = "Zoom",
					.back_label = "Unzoom" };

const struct view view_flame = {
	"Flame", &hints, NULL, sizeof(struct flame_view), build, draw, press, deinit
};
