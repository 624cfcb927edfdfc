/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Folded stacks: a line for each distinct path, in byte order.  With --diff it has two values. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/tree.h"
#include "formats/format.h"

enum folded_side { SIDE_BASE, SIDE_CURRENT, SIDE_COUNT };

/* A node's own line, or all the lines below it.  The two need not be adjacent: "a 1", "a.b 1", "a;b 1". */
struct folded_item {
	const char *label;
	bool below;
	size_t prefix_length;
	const struct tree_node *nodes[SIDE_COUNT]; /* either may be NULL */
};

struct folded_column {
	struct query *query; /* NULL if there is no such column */
	struct tree *tree;
	double units_per_us;
	double remainder; /* the rounding error so far, carried on so that the column's sum is exact */
};

struct folded_writer {
	FILE *out;
	struct folded_column columns[SIDE_COUNT];
	ARRAY(struct folded_item) pending; /* a stack: the last item is written next */
	ARRAY(char) prefix;
};

/* A byte of the text that all the item's lines begin with.  '1' stands for the first digit of a value. */
static int byte_at(const struct folded_item *item, size_t length, size_t index)
{
	if (index < length)
		return (unsigned char)item->label[index];
	if (index == length)
		return item->below ? ';' : ' ';
	return index == length + 1 && !item->below ? '1' : 0;
}

static int compare_backwards(const void *left, const void *right)
{
	const struct folded_item *a = left, *b = right;
	size_t a_length = strlen(a->label), b_length = strlen(b->label);

	for (size_t i = 0; i <= MIN(a_length, b_length) + 1; i++) {
		int difference = byte_at(b, b_length, i) - byte_at(a, a_length, i);

		if (difference)
			return difference;
	}
	return COMPARE(b_length, a_length);
}

static void push_side(struct folded_writer *writer, enum folded_side side, const struct tree_node *parent)
{
	const struct folded_column *column = &writer->columns[side];
	size_t count;

	for (const struct tree_node *node = tree_children(column->tree, parent, &count); count-- > 0;
	     node++) {
		struct folded_item item = { .label = query_text(column->query, node->step.label),
					    .prefix_length = writer->prefix.count };

		item.nodes[side] = node;
		if (node->ending_us)
			array_push(&writer->pending, item);
		item.below = true;
		if (node->us > node->ending_us)
			array_push(&writer->pending, item);
	}
}

static void push_children(struct folded_writer *writer, const struct folded_item *item)
{
	size_t first = writer->pending.count;

	for (enum folded_side side = 0; side < SIDE_COUNT; side++)
		if (item->nodes[side])
			push_side(writer, side, item->nodes[side]);
	if (writer->pending.count > first + 1)
		qsort(writer->pending.items + first, writer->pending.count - first, sizeof(*item),
		      compare_backwards);
}

/* A path that both profiles have gives two equal items, which the sort has made adjacent.  They become one.
 */
static struct folded_item pop_item(struct folded_writer *writer)
{
	struct folded_item item = writer->pending.items[--writer->pending.count];
	const struct folded_item *next = writer->pending.count ? array_last(&writer->pending) : NULL;

	if (next && next->prefix_length == item.prefix_length && compare_backwards(next, &item) == 0) {
		for (enum folded_side side = 0; side < SIDE_COUNT; side++)
			item.nodes[side] = item.nodes[side] ?: next->nodes[side];
		writer->pending.count--;
	}
	return item;
}

static int64_t take_units(struct folded_column *column, const struct tree_node *node)
{
	if (!node || !node->ending_us)
		return 0;

	double exact = column->remainder + (double)node->ending_us * column->units_per_us;
	int64_t units = MAX(llround(exact), 0);

	column->remainder = exact - (double)units;
	return units;
}

static void write_line(struct folded_writer *writer, const struct folded_item *item)
{
	int64_t before = take_units(&writer->columns[SIDE_BASE], item->nodes[SIDE_BASE]);
	int64_t now = take_units(&writer->columns[SIDE_CURRENT], item->nodes[SIDE_CURRENT]);

	if (!before && !now)
		return;
	fwrite(writer->prefix.items, 1, writer->prefix.count, writer->out);
	if (writer->columns[SIDE_BASE].query)
		fprintf(writer->out, " %" PRId64, before);
	fprintf(writer->out, " %" PRId64 "\n", now);
}

static void write_item(struct folded_writer *writer, struct folded_item item)
{
	size_t length = strlen(item.label);

	array_resize(&writer->prefix, item.prefix_length + length);
	memcpy(writer->prefix.items + item.prefix_length, item.label, length);
	if (item.below) {
		array_push(&writer->prefix, ';');
		push_children(writer, &item);
	} else {
		write_line(writer, &item);
	}
}

static const struct tree_node *column_init(struct folded_column *column, struct query *query,
					   double units_per_us)
{
	if (!query)
		return NULL;
	*column = (struct folded_column){ .query = query,
					  .tree = tree_create(query, 0),
					  .units_per_us = units_per_us };
	tree_add_totals(column->tree);
	return tree_root(column->tree);
}

static bool write_folded(FILE *out, const struct format_input *input, UNUSED struct error *error)
{
	struct folded_writer writer = { .out = out };
	double units_per_us = 1 / (double)MAX(input->us_per_unit, 1);
	struct folded_item root = { 0 };

	root.nodes[SIDE_BASE] =
		column_init(&writer.columns[SIDE_BASE], input->base, input->base_scale * units_per_us);
	root.nodes[SIDE_CURRENT] = column_init(&writer.columns[SIDE_CURRENT], input->query, units_per_us);
	push_children(&writer, &root);
	while (writer.pending.count > 0 && !ferror(out))
		write_item(&writer, pop_item(&writer));
	array_deinit(&writer.prefix);
	array_deinit(&writer.pending);
	for (enum folded_side side = 0; side < SIDE_COUNT; side++)
		tree_destroy(writer.columns[side].tree);
	return true;
}

const struct format format_folded = {
	.name = "folded",
	.endings = { ".folded" },
	.compares = true,
	.write = write_folded,
};
