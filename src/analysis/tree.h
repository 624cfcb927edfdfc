/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A call tree: paths merged by their labels, with time by category.
 *
 * Add all the rows, then walk down from tree_root.  A node's children are worked out when they are
 * first asked for, so a view pays only for what it draws.  Nodes last as long as the tree, and
 * tree_root and tree_children do not read the profile.
 */
#pragma once

#include "analysis/query.h"

enum tree_flags {
	TREE_INVERTED = 1 << 0, /* innermost step first */
	TREE_BY_TIME = 1 << 1,	/* the heaviest child first, and not in strcmp order of the labels */
};

struct tree_node {
	struct path_step step;			 /* of one of the merged paths; zeroed at the root */
	uint32_t depth;				 /* 0 at the root */
	const struct tree_node *parent;		 /* NULL at the root */
	int64_t us, category_us[CATEGORY_COUNT]; /* its children's included */
	int64_t ending_us;			 /* of the paths that end here */

	/* Private to tree.c: */
	struct tree_node *children;
	uint32_t child_count, first_row, row_count, shared;
};

struct tree *tree_create(struct query *query, unsigned flags);

/* Accepts NULL. */
void tree_destroy(struct tree *tree);

/* Adds a row for each of the profile's totals that the query keeps. */
void tree_add_totals(struct tree *tree);

/* Adds any run of steps as a row, such as the callers of one function. */
void tree_add_steps(struct tree *tree, const struct path_step *steps, size_t count, enum category category,
		    int64_t us);

const struct tree_node *tree_root(struct tree *tree);

/* An array of `*count` nodes. */
const struct tree_node *tree_children(struct tree *tree, const struct tree_node *node, size_t *count);

/* The time of the paths whose own part ends at the node: what follows "[behind:...]" has no self time. */
int64_t tree_self_us(struct tree *tree, const struct tree_node *node);

/* NULL if the node has no such child. */
const struct tree_node *tree_child(struct tree *tree, const struct tree_node *node, label_id label);

/*
 * The next node in depth-first order, parents first, or NULL after the last.  Unless `descend`, it
 * skips what is below this node.  Stacks can be too deep for a recursive walk.
 */
const struct tree_node *tree_next(struct tree *tree, const struct tree_node *node, bool descend);
