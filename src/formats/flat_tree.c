/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/flat_tree.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

/* A node while the tree grows.  Its index is its id, and is above its parent's. */
struct sprout {
	uint32_t parent;
	label_id label;

	enum path_step_kind kind;
	frame_id frame;
	uint32_t size;
	uint32_t place, next_child_place; /* among the finished nodes */
	int64_t us, busy_us;
};

struct nursery {
	struct flat_tree *tree;
	struct table sprouts;
	ARRAY(uint32_t) last_path; /* neighbours among the totals tend to begin alike */
};

label_id flat_tree_adopt_label(const struct flat_tree *tree, const struct query *query, label_id label)
{
	return query == tree->query ? label : query_label(tree->query, query_text(query, label));
}

static struct sprout *sprout_at(const struct nursery *nursery, uint32_t id)
{
	return table_at(&nursery->sprouts, id);
}

static uint32_t add_path(struct nursery *nursery, struct query *query, const struct path *path)
{
	uint32_t id = 0;

	array_resize(&nursery->last_path, MAX(nursery->last_path.count, path->steps.count));
	for (size_t i = 0; i < path->steps.count; i++) {
		const struct path_step *step = &path->steps.items[i];
		struct sprout key = { .parent = id,
				      .label = flat_tree_adopt_label(nursery->tree, query, step->label) };
		struct sprout *sprout = sprout_at(nursery, nursery->last_path.items[i]);

		if (sprout->parent != key.parent || sprout->label != key.label)
			sprout = table_put(&nursery->sprouts, &key, NULL);
		sprout->kind = step->kind;
		if (query == nursery->tree->query)
			sprout->frame = step->frame;
		id = nursery->last_path.items[i] = table_index(&nursery->sprouts, sprout);
	}
	return id;
}

static void add_rows(struct nursery *nursery, struct query *query, bool in_base, double scale)
{
	table_each(const struct total, total, &query_profile(query)->totals) {
		struct flat_tree_row row = { .in_base = in_base, .total = total };

		row.us = in_base ? llround((double)total->us * scale) : total->us;
		if (row.us <= 0 || !query_keeps(query, total->thread, total->activity))
			continue;
		row.category = query_category(query, total->activity);
		row.node = add_path(nursery, query, query_path(query, total->thread, total->activity));
		sprout_at(nursery, row.node)->us += row.us;
		if (!in_base && row.category <= CATEGORY_CPU_WAIT)
			sprout_at(nursery, row.node)->busy_us += row.us;
		array_push(&nursery->tree->rows, row);
	}
}

static void add_up(const struct nursery *nursery)
{
	for (uint32_t id = nursery->sprouts.count - 1; id > 0; id--) {
		struct sprout *sprout = sprout_at(nursery, id), *parent = sprout_at(nursery, sprout->parent);

		parent->us += sprout->us;
		parent->busy_us += sprout->busy_us;
		/* Threads tend to last equally long, so their time says nothing about their order. */
		if (sprout->kind != PATH_GROUP)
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
	return strcmp(query_text(nursery->tree->query, a->label), query_text(nursery->tree->query, b->label));
}

static void place_nodes(struct nursery *nursery)
{
	uint32_t count = nursery->sprouts.count;
	AUTO_FREE uint32_t *order = xcalloc(count, sizeof(*order));
	struct flat_tree_node *nodes = array_resize(&nursery->tree->nodes, count);

	for (uint32_t id = 0; id < count; id++)
		order[id] = id;
	qsort_r(order + 1, count - 1, sizeof(*order), compare_sprouts, nursery);
	nodes[0] = (struct flat_tree_node){ .size = count, .us = sprout_at(nursery, 0)->us };
	sprout_at(nursery, 0)->next_child_place = 1;
	for (uint32_t i = 1; i < count; i++) {
		struct sprout *sprout = sprout_at(nursery, order[i]),
			      *parent = sprout_at(nursery, sprout->parent);

		sprout->place = parent->next_child_place;
		sprout->next_child_place = sprout->place + 1;
		parent->next_child_place += sprout->size;
		nodes[sprout->place] = (struct flat_tree_node){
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
	const struct flat_tree_row *a = left, *b = right;

	if (a->node != b->node)
		return a->node < b->node ? -1 : 1;
	if (a->in_base != b->in_base)
		return a->in_base - b->in_base;
	return (a->total > b->total) - (a->total < b->total);
}

static void place_rows(const struct nursery *nursery)
{
	struct flat_tree *tree = nursery->tree;
	const struct table *totals = &query_profile(tree->query)->totals;

	array_each(row, &tree->rows)
		row->node = sprout_at(nursery, row->node)->place;
	array_sort(&tree->rows, compare_rows);
	array_resize(&tree->rows_by_total, totals->count);
	for (uint32_t i = 0; i < tree->rows.count; i++)
		if (!tree->rows.items[i].in_base)
			tree->rows_by_total.items[table_index(totals, tree->rows.items[i].total)] = i + 1;
}

void flat_tree_init(struct flat_tree *tree, const struct format_input *input)
{
	struct nursery nursery = { .tree = tree };

	*tree = (struct flat_tree){ .query = input->query, .base = input->base };
	table_init(&nursery.sprouts, offsetof(struct sprout, kind), sizeof(struct sprout));
	table_put(&nursery.sprouts, &(struct sprout){ 0 }, NULL);
	if (input->base)
		add_rows(&nursery, input->base, true, input->base_scale);
	add_rows(&nursery, input->query, false, 1);
	add_up(&nursery);
	place_nodes(&nursery);
	place_rows(&nursery);
	array_deinit(&nursery.last_path);
	table_deinit(&nursery.sprouts);
}

void flat_tree_deinit(struct flat_tree *tree)
{
	array_deinit(&tree->rows_by_total);
	array_deinit(&tree->rows);
	array_deinit(&tree->nodes);
}

const struct flat_tree_row *flat_tree_find_row(const struct flat_tree *tree, thread_id thread,
					       activity_id activity)
{
	const struct table *totals = &query_profile(tree->query)->totals;
	const struct total *total =
		table_find(totals, &(struct total){ .thread = thread, .activity = activity });
	uint32_t place = total ? tree->rows_by_total.items[table_index(totals, total)] : 0;

	return place ? &tree->rows.items[place - 1] : NULL;
}

void flat_tree_trace(const struct flat_tree *tree, uint32_t node, flat_tree_path *path)
{
	array_resize(path, tree->nodes.items[node].depth);
	for (size_t i = path->count; i-- > 0; node = tree->nodes.items[node].parent)
		path->items[i] = node;
}
