/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Folded stacks: a line for each distinct path, in byte order.  With --diff it has two values. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/tree.h"
#include "formats/format.h"

enum side { BASE, CURRENT, SIDES };

/* A node's own line, or all the lines below it.  The two need not be adjacent: "a 1", "a.b 1", "a;b 1". */
struct item {
	const char *label;
	bool below;
	size_t prefix_length;
	const struct tree_node *nodes[SIDES]; /* either may be NULL */
};

struct column {
	struct query *query; /* NULL if there is no such column */
	struct tree *tree;
	double units_per_us;
	double owed; /* what rounding has left over, so that the column's sum is true */
};

struct folder {
	FILE *out;
	struct column columns[SIDES];
	ARRAY(struct item) pending; /* the next one last */
	ARRAY(char) prefix;
};

/* A byte of the item's lines, as far as they agree.  One digit is as good as another. */
static int byte_at(const struct item *item, size_t length, size_t index)
{
	if (index < length)
		return (unsigned char)item->label[index];
	if (index == length)
		return item->below ? ';' : ' ';
	return index == length + 1 && !item->below ? '1' : 0;
}

static int compare_backwards(const void *left, const void *right)
{
	const struct item *a = left, *b = right;
	size_t a_length = strlen(a->label), b_length = strlen(b->label);

	for (size_t i = 0; i <= MIN(a_length, b_length) + 1; i++) {
		int difference = byte_at(b, b_length, i) - byte_at(a, a_length, i);

		if (difference)
			return difference;
	}
	return (b_length > a_length) - (b_length < a_length);
}

static void push_node(struct folder *folder, struct item item)
{
	int64_t us = 0, ending_us = 0;

	for (enum side side = 0; side < SIDES; side++) {
		us += item.nodes[side] ? item.nodes[side]->us : 0;
		ending_us += item.nodes[side] ? item.nodes[side]->ending_us : 0;
	}
	item.prefix_length = folder->prefix.count;
	if (ending_us)
		array_push(&folder->pending, item);
	item.below = true;
	if (us > ending_us)
		array_push(&folder->pending, item);
}

/* One side's children that are still to be paired off. */
struct cursor {
	const struct tree_node *next;
	size_t left;
};

static struct item take_least(const struct folder *folder, struct cursor cursors[SIDES])
{
	const char *labels[SIDES] = { 0 };
	struct item item = { 0 };

	for (enum side side = 0; side < SIDES; side++) {
		if (!cursors[side].left)
			continue;
		labels[side] = query_text(folder->columns[side].query, cursors[side].next->step.label);
		if (!item.label || strcmp(labels[side], item.label) < 0)
			item.label = labels[side];
	}
	for (enum side side = 0; side < SIDES; side++) {
		if (labels[side] && strcmp(labels[side], item.label) == 0) {
			item.nodes[side] = cursors[side].next++;
			cursors[side].left--;
		}
	}
	return item;
}

static void push_children(struct folder *folder, const struct item *item)
{
	struct cursor cursors[SIDES] = { 0 };
	size_t first = folder->pending.count;

	for (enum side side = 0; side < SIDES; side++)
		if (item->nodes[side])
			cursors[side].next = tree_children(folder->columns[side].tree, item->nodes[side],
							   &cursors[side].left);
	while (cursors[BASE].left || cursors[CURRENT].left)
		push_node(folder, take_least(folder, cursors));
	if (folder->pending.count > first + 1)
		qsort(folder->pending.items + first, folder->pending.count - first, sizeof(*item),
		      compare_backwards);
}

static int64_t take_units(struct column *column, const struct tree_node *node)
{
	if (!node || !node->ending_us)
		return 0;

	double exact = column->owed + (double)node->ending_us * column->units_per_us;
	int64_t units = MAX(llround(exact), 0);

	column->owed = exact - (double)units;
	return units;
}

static void write_line(struct folder *folder, const struct item *item)
{
	int64_t before = take_units(&folder->columns[BASE], item->nodes[BASE]);
	int64_t now = take_units(&folder->columns[CURRENT], item->nodes[CURRENT]);

	if (!before && !now)
		return;
	fwrite(folder->prefix.items, 1, folder->prefix.count, folder->out);
	if (folder->columns[BASE].query)
		fprintf(folder->out, " %" PRId64, before);
	fprintf(folder->out, " %" PRId64 "\n", now);
}

static void write_item(struct folder *folder, struct item item)
{
	size_t length = strlen(item.label);

	array_resize(&folder->prefix, item.prefix_length + length);
	memcpy(folder->prefix.items + item.prefix_length, item.label, length);
	if (item.below) {
		array_push(&folder->prefix, ';');
		push_children(folder, &item);
	} else {
		write_line(folder, &item);
	}
}

static const struct tree_node *column_init(struct column *column, struct query *query, double units_per_us)
{
	if (!query)
		return NULL;
	*column = (struct column){ .query = query,
				   .tree = tree_create(query, 0),
				   .units_per_us = units_per_us };
	tree_add_totals(column->tree);
	return tree_root(column->tree);
}

static bool write_folded(FILE *out, const struct format_input *input, UNUSED struct error *error)
{
	struct folder folder = { .out = out };
	double units_per_us = 1 / (double)MAX(input->us_per_unit, 1);
	struct item root = { 0 };

	root.nodes[BASE] = column_init(&folder.columns[BASE], input->base, input->base_scale * units_per_us);
	root.nodes[CURRENT] = column_init(&folder.columns[CURRENT], input->query, units_per_us);
	push_children(&folder, &root);
	while (folder.pending.count > 0 && !ferror(out))
		write_item(&folder, folder.pending.items[--folder.pending.count]);
	array_deinit(&folder.prefix);
	array_deinit(&folder.pending);
	for (enum side side = 0; side < SIDES; side++)
		tree_destroy(folder.columns[side].tree);
	return true;
}

const struct format format_folded = {
	.name = "folded",
	.endings = { ".folded" },
	.compares = true,
	.write = write_folded,
};
