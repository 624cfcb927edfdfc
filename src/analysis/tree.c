/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/tree.h"

#include <string.h>

#include "base/alloc.h"
#include "profile/memo.h"

/*
 * The tree is a radix sort of the rows, done on demand.  Each node owns a range of the rows, and expanding
 * it divides that range among its children by each row's next token.
 */

/* A label, and in the lowest bit whether it is a group's: a thread is often named after a function. */
typedef uint32_t token;

struct tree_row {
	size_t first_token;
	int64_t us;
	uint32_t length;
	enum category category;
};

struct tree {
	struct query *query;
	unsigned flags;
	struct tree_node root;
	ARRAY(token) tokens;
	ARRAY(struct tree_row) rows;
	ARRAY(struct path_step) steps;		/* by token */
	ARRAY(struct tree_node *) child_arrays; /* to be freed with the tree */

	/* While a node is expanded: */
	ARRAY(uint32_t) child_by_label; /* the child's index plus one */
	ARRAY(struct tree_node) children;
	ARRAY(uint32_t) child_by_row;
	ARRAY(struct tree_row) copies;
};

struct tree *tree_create(struct query *query, unsigned flags)
{
	struct tree *tree = xcalloc(1, sizeof(*tree));

	tree->query = query;
	tree->flags = flags;
	return tree;
}

void tree_destroy(struct tree *tree)
{
	if (!tree)
		return;
	array_deinit(&tree->copies);
	array_deinit(&tree->child_by_row);
	array_deinit(&tree->children);
	array_deinit(&tree->child_by_label);
	array_each(children, &tree->child_arrays)
		free(*children);
	array_deinit(&tree->child_arrays);
	array_deinit(&tree->steps);
	array_deinit(&tree->rows);
	array_deinit(&tree->tokens);
	free(tree);
}

static void add_row_time(struct tree_node *node, const struct tree_row *row)
{
	node->us += row->us;
	node->category_us[row->category] += row->us;
	if (row->length == node->depth)
		node->ending_us += row->us;
	else
		node->row_count++;
}

void tree_add_steps(struct tree *tree, const struct path_step *steps, size_t count, enum category category,
		    int64_t us)
{
	struct tree_row row = { tree->tokens.count, us, (uint32_t)count, category };
	bool inverted = tree->flags & TREE_INVERTED;

	array_reserve(&tree->tokens, row.first_token + count);
	tree->tokens.count += count;
	for (size_t i = 0; i < count; i++) {
		token next = steps[i].label << 1 | (steps[i].kind == PATH_GROUP);
		struct path_step *known = memo_at(&tree->steps, next);

		if (!known->label)
			*known = steps[i];
		tree->tokens.items[row.first_token + (inverted ? count - 1 - i : i)] = next;
	}
	add_row_time(&tree->root, &row);
	if (count)
		array_push(&tree->rows, row);
}

void tree_add_totals(struct tree *tree)
{
	table_each(const struct total, total, &query_profile(tree->query)->totals) {
		if (total->us <= 0 || !query_keeps(tree->query, total->thread, total->activity))
			continue;

		const struct path *path = query_path(tree->query, total->thread, total->activity);

		tree_add_steps(tree, path->steps.items, path->steps.count,
			       query_category(tree->query, total->activity), total->us);
	}
}

const struct tree_node *tree_root(struct tree *tree)
{
	return &tree->root;
}

static const token *next_tokens(const struct tree *tree, const struct tree_node *node,
				const struct tree_row *row)
{
	return &tree->tokens.items[row->first_token + node->depth];
}

static struct tree_node new_child(const struct tree *tree, const struct tree_node *node, token next)
{
	return (struct tree_node){ .step = tree->steps.items[next],
				   .depth = node->depth + 1,
				   .parent = node };
}

/* Makes the node's children, and notes which child each row goes to. */
static void find_children(struct tree *tree, const struct tree_node *node)
{
	const struct tree_row *rows = &tree->rows.items[node->first_row];

	array_resize(&tree->child_by_label, tree->steps.count / 2 + 1);
	array_reserve(&tree->child_by_row, node->row_count);
	/* The tokens are fetched in a loop of their own, so that the cache misses overlap. */
	for (uint32_t i = 0; i < node->row_count; i++)
		tree->child_by_row.items[i] = *next_tokens(tree, node, &rows[i]);
	for (uint32_t i = 0; i < node->row_count; i++) {
		uint32_t *slot = &tree->child_by_label.items[tree->child_by_row.items[i] >> 1];

		if (!*slot) {
			array_push(&tree->children, new_child(tree, node, tree->child_by_row.items[i]));
			*slot = (uint32_t)tree->children.count;
		}
		tree->child_by_row.items[i] = *slot - 1;
		add_row_time(&tree->children.items[*slot - 1], &rows[i]);
	}
	array_each(child, &tree->children)
		tree->child_by_label.items[child->step.label] = 0;
}

/* Gives each child the rows that go on beyond it. */
static void distribute_rows(struct tree *tree, const struct tree_node *node)
{
	struct tree_row *rows = &tree->rows.items[node->first_row];
	uint32_t placed = 0;

	array_each(child, &tree->children) {
		child->first_row = node->first_row + placed;
		placed += child->row_count;
	}
	if (tree->children.count == 1 && placed == node->row_count)
		return;
	array_each(child, &tree->children)
		child->row_count = 0;
	array_reserve(&tree->copies, node->row_count);
	memcpy(tree->copies.items, rows, node->row_count * sizeof(*rows));
	for (uint32_t i = 0; i < node->row_count; i++) {
		const struct tree_row *row = &tree->copies.items[i];
		struct tree_node *child = &tree->children.items[tree->child_by_row.items[i]];

		if (row->length > child->depth)
			tree->rows.items[child->first_row + child->row_count++] = *row;
	}
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct tree_node *a = left, *b = right;
	const struct tree *tree = context;

	if (tree->flags & TREE_BY_TIME && a->us != b->us)
		return a->us > b->us ? -1 : 1;
	return strcmp(query_text(tree->query, a->step.label), query_text(tree->query, b->step.label));
}

/* How many further steps all the node's rows have in common, not counting any row's last step. */
static uint32_t count_shared(const struct tree *tree, const struct tree_node *node)
{
	const struct tree_row *rows = &tree->rows.items[node->first_row];
	const token *first = next_tokens(tree, node, rows);
	uint32_t shared = UINT32_MAX;

	for (uint32_t i = 0; i < node->row_count && shared; i++) {
		const token *tokens = next_tokens(tree, node, &rows[i]);
		uint32_t most = MIN(shared, rows[i].length - node->depth - 1);

		for (shared = 0; shared < most && tokens[shared] == first[shared];)
			shared++;
	}
	return shared;
}

/* Most nodes have one child with all of their time, which can be made without reading the rows again. */
static void add_only_child(struct tree *tree, const struct tree_node *node, uint32_t shared)
{
	struct tree_node child =
		new_child(tree, node, *next_tokens(tree, node, &tree->rows.items[node->first_row]));

	child.us = node->us;
	memcpy(child.category_us, node->category_us, sizeof(child.category_us));
	child.first_row = node->first_row;
	child.row_count = node->row_count;
	child.shared = shared - 1;
	array_push(&tree->children, child);
}

static void expand(struct tree *tree, struct tree_node *node)
{
	uint32_t shared = node->shared || node->ending_us ? node->shared : count_shared(tree, node);

	tree->children.count = 0;
	if (shared) {
		add_only_child(tree, node, shared);
	} else {
		find_children(tree, node);
		distribute_rows(tree, node);
	}
	node->child_count = (uint32_t)tree->children.count;
	node->children = xmemdup(tree->children.items, node->child_count * sizeof(*node));
	array_push(&tree->child_arrays, node->children);
	qsort_r(node->children, node->child_count, sizeof(*node), compare_nodes, tree);
}

const struct tree_node *tree_children(struct tree *tree, const struct tree_node *node, size_t *count)
{
	if (node->row_count && !node->children)
		expand(tree, (struct tree_node *)node);
	*count = node->child_count;
	return node->children;
}

int64_t tree_self_us(struct tree *tree, const struct tree_node *node)
{
	for (const struct tree_node *outer = node; outer->depth; outer = outer->parent)
		if (outer->step.kind == PATH_BLOCKER)
			return 0;

	int64_t us = node->ending_us;
	size_t count;
	const struct tree_node *children = tree_children(tree, node, &count);

	for (size_t i = 0; i < count; i++)
		if (children[i].step.kind == PATH_BLOCKER)
			us += children[i].us;
	return us;
}

const struct tree_node *tree_child(struct tree *tree, const struct tree_node *node, label_id label)
{
	size_t count;
	const struct tree_node *children = tree_children(tree, node, &count);

	for (size_t i = 0; i < count; i++)
		if (children[i].step.label == label)
			return &children[i];
	return NULL;
}

const struct tree_node *tree_next(struct tree *tree, const struct tree_node *node, bool descend)
{
	size_t count;

	if (descend && tree_children(tree, node, &count))
		return node->children;
	for (; node->parent; node = node->parent)
		if (node + 1 < node->parent->children + node->parent->child_count)
			return node + 1;
	return NULL;
}
