/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The Tree tab: the call tree, top-down or bottom-up.  One hot path is open until a row is chosen. */
#include <limits.h>

#include "ui/describe.h"
#include "ui/view.h"

enum { NODE_TOTAL, NODE_SELF, NODE_RUNNING, NODE_TIME, NODE_BAR, NODE_NAME };

/* Opening a branch also opens a child that has this much of its time. */
enum { OPEN_CHILD_PERCENT = 90 };

static const struct list_column columns[LIST_MAX_COLUMNS] = {
	[NODE_TOTAL] = { "TOTAL", 5, .numeric = true, .sortable = true },
	[NODE_SELF] = { "SELF", 5, .min_screen = 50, .numeric = true },
	[NODE_RUNNING] = { "RUN", 5, .min_screen = 60, .numeric = true },
	[NODE_TIME] = { "TIME", 8, .min_screen = 100, .numeric = true },
	[NODE_BAR] = { "", 6, .stretch = 1, .max_width = 20, .min_screen = 70 },
	[NODE_NAME] = { "CALLS", 8, .stretch = 12 },
};

struct tree_view {
	struct tree *tree;
	list_entries roots;
	struct table open; /* the ids of the open branches: list_chain_id of the labels from the root */
	unsigned shape;	   /* see model_rebuild_tree */
	struct list list;  /* of tree nodes */
};

static bool is_open(const struct tree_view *view, uint64_t id)
{
	return table_find(&view->open, &id) != NULL;
}

/* Opens a branch and, below it, each heaviest child that has at least `percent` of its parent's time. */
static void open_path(struct tree_view *view, const struct tree_node *node, uint64_t id, int percent)
{
	for (size_t count;;) {
		const struct tree_node *child = tree_children(view->tree, node, &count);

		if (!count)
			return;
		table_put(&view->open, &id, NULL);
		if (child->us < node->us / 100 * percent)
			return;
		id = list_chain_id(id, child->step.label);
		node = child;
	}
}

static void list_branch(struct tree_view *view, const struct tree_node *node)
{
	ARRAY(uint64_t) ids = { 0 }; /* by depth: the id of the latest node listed there */

	array_push(&ids, 0);
	do {
		ids.count = node->depth;
		array_push(&ids, list_chain_id(*array_last(&ids), node->step.label));
		list_add(&view->list, *array_last(&ids), node);
		node = tree_next(view->tree, node, is_open(view, *array_last(&ids)));
	} while (node && node->depth > 1);
	array_deinit(&ids);
}

static void list_nodes(struct tree_view *view, const struct model *model)
{
	list_clear(&view->list, columns);
	if (model->settings.inverted) {
		/* The totals of the top-level rows are the self times, so those need no column. */
		view->list.columns[NODE_SELF].min_screen = INT_MAX;
		view->list.columns[NODE_NAME].title = "CALLERS, innermost first";
	}
	array_each(root, &view->roots)
		list_branch(view, root->item);
	list_restore_cursor(&view->list);
}

/* Threads of equal age have nearly equal time.  Compared only as far as it is shown, they keep their places.
 */
static void sort_roots(struct tree_view *view, const struct model *model)
{
	size_t count;
	const struct tree_node *node = tree_children(view->tree, tree_root(view->tree), &count);

	view->roots.count = 0;
	for (uint32_t i = 0; i < count; i++, node++) {
		int64_t per_mille = (int64_t)(1000 * (double)node->us / (double)MAX(model->us, 1) + 0.5);

		array_push(&view->roots,
			   (struct list_entry){ i,
						node,
						{ per_mille, node->category_us[CATEGORY_RUNNING] },
						query_text(model->query, node->step.label) });
	}
	list_sort_entries(&view->roots);
}

/* The root of the first finding's stack, or else the first root. */
static const struct tree_node *root_to_open(struct tree_view *view, struct model *model)
{
	const struct conclusion *finding = model->conclusions.list.items;
	const struct tree_node *root = NULL;

	if (model->conclusions.list.count && finding->kind != CONCLUSION_REMARK && !model->settings.inverted)
		root = tree_child(
			view->tree, tree_root(view->tree),
			model_path(model, finding->thread, finding->activity)->steps.items[0].label);
	return root ?: view->roots.items[0].item;
}

static void build(void *state, struct model *model)
{
	struct tree_view *view = state;

	if (!view->tree)
		table_init(&view->open, sizeof(uint64_t), sizeof(uint64_t));
	if (model_rebuild_tree(model, &view->tree, TREE_BY_TIME, &view->shape))
		list_rewind(&view->list);
	sort_roots(view, model);
	if (!view->list.chosen && view->roots.count) {
		const struct tree_node *hottest = root_to_open(view, model);

		table_clear(&view->open);
		open_path(view, hottest, list_chain_id(0, hottest->step.label), 0);
	}
	list_nodes(view, model);
}

/* All rows shift left to keep the selected one's indent within 1/3 of the room.  No indent passes 3/5. */
static int indent_of(const struct tree_node *node, const struct tree_node *selected, int room)
{
	int shift = MAX((int)selected->depth - room / 3, 1);

	return CLAMP((int)node->depth - shift, 0, room * 3 / 5);
}

static uint32_t style_of(struct model *model, const struct tree_node *node)
{
	if (model_has_filter(model) && model_label_matches(model, node->step.label))
		return STYLE_ALERT;
	if (node->step.kind == PATH_WAIT || node->step.kind == PATH_RESOURCE)
		return STYLE_CATEGORY + category_main(node->category_us);
	return node->step.kind == PATH_FRAME ? describe_frame_style(model, node->step.frame) : STYLE_BOLD;
}

static void draw_row(const struct tree_view *view, struct model *model, struct list_row row)
{
	const struct tree_node *node = row.item;
	struct line name = list_cell(row, NODE_NAME);
	const char *mark = is_open(view, view->list.rows.items[row.index].id) ? "▾ " : "▸ ";
	int64_t self_us = tree_self_us(view->tree, node);

	list_put_number(row, NODE_TOTAL, STYLE_BOLD, text_percent(node->us, model->us).text);
	list_put_number(row, NODE_SELF, STYLE_PLAIN, describe_share(self_us, model->us).text);
	list_put_number(row, NODE_RUNNING, STYLE_RUNNING,
			describe_share(node->category_us[CATEGORY_RUNNING], model->us).text);
	list_put_number(row, NODE_TIME, STYLE_PLAIN, text_duration(node->us).text);
	describe_bar(list_cell(row, NODE_BAR), node->category_us, model->us);
	line_take(&name, indent_of(node, list_selected(row.list), line_room(&name)));
	line_put(&name, STYLE_FAINT, node->ending_us < node->us ? mark : "  ");
	describe_label(model, &name, style_of(model, node), node->step.label);
}

static void draw(void *state, struct model *model, struct area area)
{
	struct tree_view *view = state;

	for (struct list_row row = list_draw(&view->list, area); list_next_row(&row);)
		draw_row(view, model, row);
	if (!view->list.rows.count)
		describe_empty_view(model, view->list.area);
}

static void select_parent(struct tree_view *view)
{
	const struct tree_node *node = list_selected(&view->list);

	for (size_t row = view->list.cursor; row-- > 0;)
		if (view->list.rows.items[row].item == node->parent)
			list_select(&view->list, row);
}

static enum action press(void *state, struct model *model, struct input input)
{
	struct tree_view *view = state;
	enum action action = list_press(&view->list, input);

	if ((action != ACTION_OPEN && action != ACTION_LEFT && action != ACTION_RIGHT) ||
	    !view->list.rows.count)
		return action;
	list_select(&view->list, view->list.cursor);

	bool open = is_open(view, view->list.chosen_id);

	if (open && action == ACTION_RIGHT)
		list_select(&view->list, MIN(view->list.cursor + 1, view->list.rows.count - 1));
	else if (open)
		table_remove(&view->open, &view->list.chosen_id);
	else if (action == ACTION_LEFT)
		select_parent(view);
	else
		open_path(view, list_selected(&view->list), view->list.chosen_id, OPEN_CHILD_PERCENT);
	list_nodes(view, model);
	return ACTION_NONE;
}

static void deinit(void *state)
{
	struct tree_view *view = state;

	list_deinit(&view->list);
	array_deinit(&view->roots);
	table_deinit(&view->open);
	tree_destroy(view->tree);
}

static const struct key_hints hints = { .actions = { ACTION_OPEN, ACTION_INVERT, ACTION_FILTER, ACTION_PAUSE,
						     ACTION_WINDOW, ACTION_STATES, ACTION_ALL_FRAMES,
						     ACTION_LINES, ACTION_IDLE, ACTION_SAVE },
					.open_label = "Open/close" };

const struct view view_tree = { "Tree", &hints, NULL, sizeof(struct tree_view), build, draw, press, deinit };
