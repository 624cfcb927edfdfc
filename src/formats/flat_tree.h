/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A profile's paths as one numbered tree, to be written out whole.
 *
 * analysis/tree.h only adds up time.  A flat tree keeps each of the profile's totals as a row that points to
 * its node, so that a file can name a stack by a number.  For --diff it holds two profiles.
 */
#pragma once

#include "formats/format.h"

struct flat_tree_node {
	uint32_t parent, depth;
	uint32_t size; /* itself and its descendants, which follow it */
	struct path_step step;
	int64_t us; /* of both profiles, descendants included */
};

struct flat_tree_row {
	uint32_t node;
	bool in_base;
	const struct total *total;
	int64_t us; /* multiplied by base_scale if the row is the base's */
	enum category category;
};

struct flat_tree {
	struct query *query; /* owns the nodes' labels */
	struct query *base;
	/* Depth first.  Among siblings the busiest group comes first, or else the heaviest node. */
	ARRAY(struct flat_tree_node) nodes;
	ARRAY(struct flat_tree_row) rows; /* in the order of their nodes */
	ARRAY(uint32_t) rows_by_total;	  /* the row's index plus one */
};

/* Takes the totals that the queries keep.  The profiles must not change while the tree lasts. */
void flat_tree_init(struct flat_tree *tree, const struct format_input *input);
void flat_tree_deinit(struct flat_tree *tree);

/* The query through which the row's thread and activity are to be read. */
static inline struct query *flat_tree_query_of(const struct flat_tree *tree, const struct flat_tree_row *row)
{
	return row->in_base ? tree->base : tree->query;
}

/* Finds a row of the later profile, never of the base.  NULL if the query does not keep that time. */
const struct flat_tree_row *flat_tree_find_row(const struct flat_tree *tree, thread_id thread,
					       activity_id activity);

typedef ARRAY(uint32_t) flat_tree_path;

/* Fills the path with the nodes from the root's child down to this one. */
void flat_tree_get_path(const struct flat_tree *tree, uint32_t node, flat_tree_path *path);
