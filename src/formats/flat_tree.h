/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A profile's paths as one numbered tree, to be written out whole.
 *
 * Where analysis/tree.h adds up time for a view, a graph keeps each of the profile's totals as a row
 * that points to its node, so that a file can name a stack by a number.  It can hold two profiles.
 */
#pragma once

#include "formats/format.h"

struct graph_node {
	uint32_t parent, depth;
	uint32_t size; /* itself and its descendants, which follow it */
	struct step step;
	int64_t us; /* of both profiles, descendants included */
};

struct graph_row {
	uint32_t node;
	bool in_base;
	const struct total *total;
	int64_t us; /* scaled, in the base */
	enum tone tone;
};

struct graph {
	struct lens *lens; /* owns the nodes' labels */
	struct lens *base;
	ARRAY(struct graph_node) nodes; /* depth first: the busiest group first, or else the heaviest child */
	ARRAY(struct graph_row) rows;	/* in the order of their nodes */
	ARRAY(uint32_t) rows_by_total;	/* the row's index plus one */
};

/* Takes the totals that the lenses keep.  The profiles must not change while the graph lasts. */
void graph_init(struct graph *graph, const struct format_input *input);
void graph_deinit(struct graph *graph);

/* The lens through which the row's thread and activity are to be read. */
static inline struct lens *graph_lens_of(const struct graph *graph, const struct graph_row *row)
{
	return row->in_base ? graph->base : graph->lens;
}

/* A label of either lens, as one of the graph's own. */
label_id graph_adopt_label(const struct graph *graph, const struct lens *lens, label_id label);

/* Never a row of the base.  NULL if the lens does not keep that time. */
const struct graph_row *graph_find_row(const struct graph *graph, thread_id thread, activity_id activity);

typedef ARRAY(uint32_t) graph_path;

/* Fills the path with the nodes from the root's child down to this one. */
void graph_trace(const struct graph *graph, uint32_t node, graph_path *path);
