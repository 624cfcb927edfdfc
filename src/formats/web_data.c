/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/web_data.h"

#include <inttypes.h>

#include "analysis/idleness.h"
#include "analysis/key_frames.h"
#include "formats/quote.h"
#include "profile/timeline.h"

/* Labels here are the file's own: counted from 0, and only those that it uses. */

struct site {
	uint32_t category, where, wait, resource, behind, idle;
};

/* A thread as the page tells them apart: a new command line alone does not make another. */
struct owner {
	uint32_t in_base, serial, pid, tid, name, process;
};

struct member {
	uint32_t owner;
	thread_id thread;
};

struct span_entry {
	uint32_t owner, stack;
	const struct slice *slice;
};

typedef ARRAY(struct span_entry) span_list;

struct writer {
	FILE *out;
	const struct flat_tree *tree;
	struct idleness *idleness;
	struct key_frames frames;
	struct table labels, owners, members, sites;
};

/* Writes `"name":[...]` with the value of an expression for each item of an array. */
#define write_column(out, name, item, array, value) \
	do { \
		fputs("\"" name "\":[", out); \
		array_each(item, array) \
			write_number(out, item == (array)->items, (int64_t)(value)); \
		fputc(']', out); \
	} while (0)

static void write_number(FILE *out, bool first, int64_t value)
{
	fprintf(out, first ? "%" PRId64 : ",%" PRId64, value);
}

static uint32_t add_label(struct writer *writer, const struct query *query, label_id label)
{
	return table_intern(&writer->labels,
			    &(label_id){ flat_tree_adopt_label(writer->tree, query, label) });
}

static uint32_t add_string(struct writer *writer, struct query *query, string_id string)
{
	return add_label(writer, query, query_string_label(query, string));
}

/*
 * Running time belongs to the function that ran, and a wait to the program's own function that made it.
 * Where a thread happens to be when it lacks a processor says nothing.
 */
static label_id find_function(struct writer *writer, struct query *query, const struct flat_tree_row *row)
{
	if (row->category == CATEGORY_CPU_WAIT)
		return query_label(query, "any function");
	if (row->category == CATEGORY_RUNNING) {
		const struct path_step *self =
			path_self(query_path(query, row->total->thread, row->total->activity));

		return self ? self->label : 0;
	}

	key_frames_find(&writer->frames, query, row->total->thread, row->total->activity);
	return key_frames_function(&writer->frames);
}

static uint32_t add_site(struct writer *writer, const struct flat_tree_row *row)
{
	struct query *query = flat_tree_query_of(writer->tree, row);
	const struct profile *profile = query_profile(query);
	const struct activity *activity = profile_activity(profile, row->total->activity);
	struct site site = { .category = row->category,
			     .where = add_label(writer, query, find_function(writer, query, row)) };

	site.wait = add_label(writer, query, query_wait_label(query, row->total->activity));
	/* What is idle in one run may not be in the other. */
	if (!writer->tree->base)
		site.idle = wait_is_idle(
			idleness_judge(writer->idleness, row->total->thread, row->total->activity));
	/* A pool of idle threads is to take one line, and two runs seldom name their resources alike. */
	if (!writer->tree->base && !site.idle) {
		site.resource = add_label(writer, query, query_awaited(query, row->total->activity));
		site.behind = add_string(writer, query, profile_thread(profile, activity->blocker)->name);
	}
	return table_intern(&writer->sites, &site);
}

static uint32_t add_owner(struct writer *writer, const struct flat_tree_row *row)
{
	struct query *query = flat_tree_query_of(writer->tree, row);
	const struct thread *thread = profile_thread(query_profile(query), row->total->thread);
	struct owner owner = { row->in_base, thread->serial, thread->pid, thread->tid,
			       .name = add_string(writer, query, thread->name) };

	owner.process = add_string(writer, query, thread->process_name);

	struct member member = { table_intern(&writer->owners, &owner), row->total->thread };

	table_put(&writer->members, &member, NULL);
	return member.owner;
}

static void write_nodes(struct writer *writer)
{
	const struct flat_tree *tree = writer->tree;
	FILE *out = writer->out;

	fputs("\"nodes\":{", out);
	write_column(out, "depth", node, &tree->nodes, node->depth);
	fputs(",\n", out);
	write_column(out, "label", node, &tree->nodes, add_label(writer, tree->query, node->step.label));
	fputs(",\n", out);
	write_column(out, "kind", node, &tree->nodes, node->step.kind);
	fputs("},\n", out);
}

static void write_stacks(struct writer *writer)
{
	const struct flat_tree *tree = writer->tree;
	FILE *out = writer->out;

	fputs("\"stacks\":{", out);
	write_column(out, "node", row, &tree->rows, row->node);
	fputs(",\n", out);
	write_column(out, "thread", row, &tree->rows, add_owner(writer, row));
	fputs(",\n", out);
	write_column(out, "tone", row, &tree->rows, row->in_base ? CATEGORY_COUNT : row->category);
	fputs(",\n", out);
	write_column(out, "site", row, &tree->rows, add_site(writer, row));
	fputs(",\n", out);
	write_column(out, "us", row, &tree->rows, row->us);
	fputs(",\n", out);
	write_column(out, "longestUs", row, &tree->rows, row->total->longest_wait_us);
	fputs("},\n", out);
}

static void write_threads(const struct writer *writer)
{
	fputs("\"threads\":[", writer->out);
	table_each(const struct owner, owner, &writer->owners)
		fprintf(writer->out, "%s{\"name\":%u,\"process\":%u,\"pid\":%u,\"tid\":%u}",
			owner == writer->owners.entries ? "" : ",", owner->name, owner->process, owner->pid,
			owner->tid);
	fputs("],\n", writer->out);
}

static void write_sites(const struct writer *writer)
{
	fputs("\"sites\":[", writer->out);
	table_each(const struct site, site, &writer->sites)
		fprintf(writer->out,
			"%s{\"tone\":%u,\"where\":%u,\"wait\":%u,\"resource\":%u,\"behind\":%u,\"idle\":%s}",
			site == writer->sites.entries ? "" : ",", site->category, site->where, site->wait,
			site->resource, site->behind, site->idle ? "true" : "false");
	fputs("],\n", writer->out);
}

static void add_spans(span_list *spans, const struct flat_tree *tree, const struct timeline *timeline,
		      const struct member *member)
{
	size_t count;
	const struct slice *slices = timeline_slices(timeline, member->thread, &count);

	for (size_t i = 0; i < count; i++) {
		const struct flat_tree_row *row =
			flat_tree_find_row(tree, member->thread, slices[i].activity);

		if (row)
			array_push(spans,
				   (struct span_entry){ member->owner, (uint32_t)(row - tree->rows.items),
							&slices[i] });
	}
}

static int compare_spans(const void *left, const void *right)
{
	const struct span_entry *a = left, *b = right;

	if (a->owner != b->owner)
		return a->owner < b->owner ? -1 : 1;
	return (a->slice->start_us > b->slice->start_us) - (a->slice->start_us < b->slice->start_us);
}

static int64_t end_us(const struct span_entry *span)
{
	return span->slice->start_us + span->slice->length_us;
}

static void write_timeline(const struct writer *writer, const struct timeline *timeline)
{
	span_list spans = { 0 };
	FILE *out = writer->out;

	table_each(const struct member, member, &writer->members)
		add_spans(&spans, writer->tree, timeline, member);
	array_sort(&spans, compare_spans);
	fputs("\"timeline\":{", out);
	write_column(out, "stack", span, &spans, span->stack);
	fputs(",\n", out);
	write_column(out, "gapUs", span, &spans,
		     span->slice->start_us - (span > spans.items ? end_us(span - 1) : 0));
	fputs(",\n", out);
	write_column(out, "lengthUs", span, &spans, span->slice->length_us);
	fputs(",\n", out);
	write_column(out, "extraUs", span, &spans, span->slice->weight_us - span->slice->length_us);
	fputs("},\n", out);
	array_deinit(&spans);
}

static void write_names(const struct writer *writer)
{
	fputs("\"labels\":[", writer->out);
	table_each(const label_id, label, &writer->labels) {
		fputs(label == writer->labels.entries ? "" : ",", writer->out);
		quote_json(writer->out, query_text(writer->tree->query, *label));
	}
	fputs("],\n\"toneNames\":[", writer->out);
	for (enum category category = 0; category < CATEGORY_COUNT; category++) {
		fputs(category ? "," : "", writer->out);
		quote_json(writer->out, category_name(category));
	}
	fputc(']', writer->out);
}

void web_data_write(FILE *out, const struct flat_tree *tree, const struct timeline *timeline)
{
	struct writer writer = { .out = out, .tree = tree, .idleness = idleness_create(tree->query) };

	table_init(&writer.labels, sizeof(label_id), sizeof(label_id));
	table_init(&writer.owners, sizeof(struct owner), sizeof(struct owner));
	table_init(&writer.members, sizeof(struct member), sizeof(struct member));
	table_init(&writer.sites, sizeof(struct site), sizeof(struct site));
	add_label(&writer, tree->query, 0);
	fprintf(out, "<script id=\"data\" type=\"application/json\">{\"compares\":%s,\n",
		tree->base ? "true" : "false");
	write_nodes(&writer);
	write_stacks(&writer);
	write_threads(&writer);
	write_sites(&writer);
	/* A range of one run has no counterpart in the other. */
	if (timeline && !tree->base && tree->rows.count)
		write_timeline(&writer, timeline);
	write_names(&writer);
	fputs("}</script>\n", out);
	table_deinit(&writer.sites);
	table_deinit(&writer.members);
	table_deinit(&writer.owners);
	table_deinit(&writer.labels);
	array_deinit(&writer.frames.steps);
	idleness_destroy(writer.idleness);
}
