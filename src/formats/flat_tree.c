/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/flat_tree.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

/* A node while the tree is built.  Its id is its index in `drafts`, which is above its parent's. */
struct draft_node {
	uint32_t parent;
	label_id label;

	enum path_step_kind kind;
	frame_id frame;
	uint32_t size;
	uint32_t index, next_child_index; /* among the finished nodes */
	int64_t us, busy_us;
};

struct tree_builder {
	struct flat_tree *tree;
	struct table drafts;
	ARRAY(uint32_t) last_path; /* a cache: successive totals tend to begin with the same frames */
};

static struct draft_node *draft_at(const struct tree_builder *builder, uint32_t id)
{
	return table_at(&builder->drafts, id);
}

static uint32_t add_path(struct tree_builder *builder, struct query *query, const struct path *path)
{
	uint32_t id = 0;

	array_resize(&builder->last_path, MAX(builder->last_path.count, path->steps.count));
	for (size_t i = 0; i < path->steps.count; i++) {
		const struct path_step *step = &path->steps.items[i];
		struct draft_node key = {
			.parent = id, .label = query_import_label(builder->tree->query, query, step->label)
		};
		struct draft_node *draft = draft_at(builder, builder->last_path.items[i]);

		if (draft->parent != key.parent || draft->label != key.label)
			draft = table_put(&builder->drafts, &key, NULL);
		draft->kind = step->kind;
		if (query == builder->tree->query)
			draft->frame = step->frame;
		id = builder->last_path.items[i] = table_index(&builder->drafts, draft);
	}
	return id;
}

static void add_rows(struct tree_builder *builder, struct query *query, bool in_base, double scale)
{
	table_each(const struct total, total, &query_profile(query)->totals) {
		struct flat_tree_row row = { .in_base = in_base, .total = total };

		row.us = in_base ? llround((double)total->us * scale) : total->us;
		if (row.us <= 0 || !query_keeps(query, total->thread, total->activity))
			continue;
		row.category = query_category(query, total->activity);
		row.node = add_path(builder, query, query_path(query, total->thread, total->activity));
		draft_at(builder, row.node)->us += row.us;
		if (!in_base && row.category <= CATEGORY_CPU_WAIT)
			draft_at(builder, row.node)->busy_us += row.us;
		array_push(&builder->tree->rows, row);
	}
}

static void add_up(const struct tree_builder *builder)
{
	for (uint32_t id = builder->drafts.count - 1; id > 0; id--) {
		struct draft_node *draft = draft_at(builder, id), *parent = draft_at(builder, draft->parent);

		parent->us += draft->us;
		parent->busy_us += draft->busy_us;
		/* Only groups are ordered by busy time: threads tend to have equal wall-clock times. */
		if (draft->kind != PATH_GROUP)
			draft->busy_us = 0;
		parent->size += ++draft->size;
	}
}

/* Orders by parent first, so that a parent has its index before its children need it. */
static int compare_drafts(const void *left, const void *right, void *context)
{
	const struct tree_builder *builder = context;
	const struct draft_node *a = draft_at(builder, *(const uint32_t *)left);
	const struct draft_node *b = draft_at(builder, *(const uint32_t *)right);
	const struct query *query = builder->tree->query;
	int order = COMPARE(a->parent, b->parent) ?: COMPARE(b->busy_us, a->busy_us) ?: COMPARE(b->us, a->us);

	return order ?: strcmp(query_text(query, a->label), query_text(query, b->label));
}

static void order_nodes(struct tree_builder *builder)
{
	uint32_t count = builder->drafts.count;
	AUTO_FREE uint32_t *order = xcalloc(count, sizeof(*order));
	struct flat_tree_node *nodes = array_resize(&builder->tree->nodes, count);

	for (uint32_t id = 0; id < count; id++)
		order[id] = id;
	qsort_r(order + 1, count - 1, sizeof(*order), compare_drafts, builder);
	nodes[0] = (struct flat_tree_node){ .size = count, .us = draft_at(builder, 0)->us };
	draft_at(builder, 0)->next_child_index = 1;
	for (uint32_t i = 1; i < count; i++) {
		struct draft_node *draft = draft_at(builder, order[i]),
				  *parent = draft_at(builder, draft->parent);

		draft->index = parent->next_child_index;
		draft->next_child_index = draft->index + 1;
		parent->next_child_index += draft->size;
		nodes[draft->index] = (struct flat_tree_node){
			.parent = parent->index,
			.depth = nodes[parent->index].depth + 1,
			.size = draft->size,
			.step = { draft->label, draft->kind, draft->frame },
			.us = draft->us,
		};
	}
}

static int compare_rows(const void *left, const void *right)
{
	const struct flat_tree_row *a = left, *b = right;

	return COMPARE(a->node, b->node) ?: COMPARE(a->in_base, b->in_base) ?: COMPARE(a->total, b->total);
}

static void order_rows(const struct tree_builder *builder)
{
	struct flat_tree *tree = builder->tree;
	const struct table *totals = &query_profile(tree->query)->totals;

	array_each(row, &tree->rows)
		row->node = draft_at(builder, row->node)->index;
	array_sort(&tree->rows, compare_rows);
	array_resize(&tree->rows_by_total, totals->count);
	for (uint32_t i = 0; i < tree->rows.count; i++)
		if (!tree->rows.items[i].in_base)
			tree->rows_by_total.items[table_index(totals, tree->rows.items[i].total)] = i + 1;
}

void flat_tree_init(struct flat_tree *tree, const struct format_input *input)
{
	struct tree_builder builder = { .tree = tree };

	*tree = (struct flat_tree){ .query = input->query, .base = input->base };
	table_init(&builder.drafts, offsetof(struct draft_node, kind), sizeof(struct draft_node));
	table_put(&builder.drafts, &(struct draft_node){ 0 }, NULL);
	if (input->base)
		add_rows(&builder, input->base, true, input->base_scale);
	add_rows(&builder, input->query, false, 1);
	add_up(&builder);
	order_nodes(&builder);
	order_rows(&builder);
	array_deinit(&builder.last_path);
	table_deinit(&builder.drafts);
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
	uint32_t index = total ? tree->rows_by_total.items[table_index(totals, total)] : 0;

	return index ? &tree->rows.items[index - 1] : NULL;
}

void flat_tree_get_path(const struct flat_tree *tree, uint32_t node, flat_tree_path *path)
{
	array_resize(path, tree->nodes.items[node].depth);
	for (size_t i = path->count; i-- > 0; node = tree->nodes.items[node].parent)
		path->items[i] = node;
}
