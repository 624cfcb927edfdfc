/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/flat_tree.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

/* A node while the tree grows.  Its index is its id, and is above its parent's. */
struct sprout {
	uint32_t parent;
	label_id label;

	enum step_kind kind;
	frame_id frame;
	uint32_t size;
	uint32_t place, next_child_place; /* among the finished nodes */
	int64_t us, busy_us;
};

struct nursery {
	struct graph *graph;
	struct table sprouts;
	ARRAY(uint32_t) last_path; /* neighbours among the totals tend to begin alike */
};

label_id graph_adopt_label(const struct graph *graph, const struct lens *lens, label_id label)
{
	return lens == graph->lens ? label : lens_label(graph->lens, lens_text(lens, label));
}

static struct sprout *sprout_at(const struct nursery *nursery, uint32_t id)
{
	return table_at(&nursery->sprouts, id);
}

static uint32_t add_path(struct nursery *nursery, struct lens *lens, const struct path *path)
{
	uint32_t id = 0;

	array_resize(&nursery->last_path, MAX(nursery->last_path.count, path->steps.count));
	for (size_t i = 0; i < path->steps.count; i++) {
		const struct step *step = &path->steps.items[i];
		struct sprout key = { .parent = id,
				      .label = graph_adopt_label(nursery->graph, lens, step->label) };
		struct sprout *sprout = sprout_at(nursery, nursery->last_path.items[i]);

		if (sprout->parent != key.parent || sprout->label != key.label)
			sprout = table_put(&nursery->sprouts, &key, NULL);
		sprout->kind = step->kind;
		if (lens == nursery->graph->lens)
			sprout->frame = step->frame;
		id = nursery->last_path.items[i] = table_index(&nursery->sprouts, sprout);
	}
	return id;
}

static void add_rows(struct nursery *nursery, struct lens *lens, bool in_base, double scale)
{
	table_each(const struct total, total, &lens_profile(lens)->totals) {
		struct graph_row row = { .in_base = in_base, .total = total };

		row.us = in_base ? llround((double)total->us * scale) : total->us;
		if (row.us <= 0 || !lens_keeps(lens, total->thread, total->activity))
			continue;
		row.tone = lens_tone(lens, total->activity);
		row.node = add_path(nursery, lens, lens_path(lens, total->thread, total->activity));
		sprout_at(nursery, row.node)->us += row.us;
		if (!in_base && row.tone <= TONE_QUEUED)
			sprout_at(nursery, row.node)->busy_us += row.us;
		array_push(&nursery->graph->rows, row);
	}
}

static void add_up(const struct nursery *nursery)
{
	for (uint32_t id = nursery->sprouts.count - 1; id > 0; id--) {
		struct sprout *sprout = sprout_at(nursery, id), *parent = sprout_at(nursery, sprout->parent);

		parent->us += sprout->us;
		parent->busy_us += sprout->busy_us;
		/* Threads tend to last equally long, so their time says nothing about their order. */
		if (sprout->kind != STEP_GROUP)
			sprout->busy_us = 0;
		parent->size += ++sprout->size;
	}
}

/* By parent, so that a parent has its place before its children ask for theirs. */
static int compare_sprouts(const void *left, const void *right, void *context)
{
	const struct nursery *nursery = context;
	const struct sprout *a = sprout_at(nursery, *(const uint32_t *)left);
	const struct sprout *b = sprout_at(nursery, *(const uint32_t *)right);

	if (a->parent != b->parent)
		return a->parent < b->parent ? -1 : 1;
	if (a->busy_us != b->busy_us)
		return a->busy_us > b->busy_us ? -1 : 1;
	if (a->us != b->us)
		return a->us > b->us ? -1 : 1;
	return strcmp(lens_text(nursery->graph->lens, a->label), lens_text(nursery->graph->lens, b->label));
}

static void place_nodes(struct nursery *nursery)
{
	uint32_t count = nursery->sprouts.count;
	AUTO_FREE uint32_t *order = xcalloc(count, sizeof(*order));
	struct graph_node *nodes = array_resize(&nursery->graph->nodes, count);

	for (uint32_t id = 0; id < count; id++)
		order[id] = id;
	qsort_r(order + 1, count - 1, sizeof(*order), compare_sprouts, nursery);
	nodes[0] = (struct graph_node){ .size = count, .us = sprout_at(nursery, 0)->us };
	sprout_at(nursery, 0)->next_child_place = 1;
	for (uint32_t i = 1; i < count; i++) {
		struct sprout *sprout = sprout_at(nursery, order[i]),
			      *parent = sprout_at(nursery, sprout->parent);

		sprout->place = parent->next_child_place;
		sprout->next_child_place = sprout->place + 1;
		parent->next_child_place += sprout->size;
		nodes[sprout->place] = (struct graph_node){
			.parent = parent->place,
			.depth = nodes[parent->place].depth + 1,
			.size = sprout->size,
			.step = { sprout->label, sprout->kind, sprout->frame },
			.us = sprout->us,
		};
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct graph_row *a = left, *b = right;

	if (a->node != b->node)
		return a->node < b->node ? -1 : 1;
	if (a->in_base != b->in_base)
		return a->in_base - b->in_base;
	return (a->total > b->total) - (a->total < b->total);
}

static void place_rows(const struct nursery *nursery)
{
	struct graph *graph = nursery->graph;
	const struct table *totals = &lens_profile(graph->lens)->totals;

	array_each(row, &graph->rows)
		row->node = sprout_at(nursery, row->node)->place;
	array_sort(&graph->rows, compare_rows);
	array_resize(&graph->rows_by_total, totals->count);
	for (uint32_t i = 0; i < graph->rows.count; i++)
		if (!graph->rows.items[i].in_base)
			graph->rows_by_total.items[table_index(totals, graph->rows.items[i].total)] = i + 1;
}

void graph_init(struct graph *graph, const struct format_input *input)
{
	struct nursery nursery = { .graph = graph };

	*graph = (struct graph){ .lens = input->lens, .base = input->base };
	table_init(&nursery.sprouts, offsetof(struct sprout, kind), sizeof(struct sprout));
	table_put(&nursery.sprouts, &(struct sprout){ 0 }, NULL);
	if (input->base)
		add_rows(&nursery, input->base, true, input->base_scale);
	add_rows(&nursery, input->lens, false, 1);
	add_up(&nursery);
	place_nodes(&nursery);
	place_rows(&nursery);
	array_deinit(&nursery.last_path);
	table_deinit(&nursery.sprouts);
}

void graph_deinit(struct graph *graph)
{
	array_deinit(&graph->rows_by_total);
	array_deinit(&graph->rows);
	array_deinit(&graph->nodes);
}

const struct graph_row *graph_find_row(const struct graph *graph, thread_id thread, activity_id activity)
{
	const struct table *totals = &lens_profile(graph->lens)->totals;
	const struct total *total =
		table_find(totals, &(struct total){ .thread = thread, .activity = activity });
	uint32_t place = total ? graph->rows_by_total.items[table_index(totals, total)] : 0;

	return place ? &graph->rows.items[place - 1] : NULL;
}

void graph_trace(const struct graph *graph, uint32_t node, graph_path *path)
{
	array_resize(path, graph->nodes.items[node].depth);
	for (size_t i = path->count; i-- > 0; node = graph->nodes.items[node].parent)
		path->items[i] = node;
}
