/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/web_data.h"

#include <inttypes.h>

#include "formats/quote.h"
#include "analysis/insights.h"
#include "profile/timeline.h"

/* Labels here are the file's own: counted from 0, and only those that it uses. */

struct site {
	uint32_t tone, where, wait, resource, behind, idle;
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
	const struct graph *graph;
	struct gist *gist, *base_gist;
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

static uint32_t add_label(struct writer *writer, const struct lens *lens, label_id label)
{
	return table_intern(&writer->labels, &(label_id){ graph_adopt_label(writer->graph, lens, label) });
}

static uint32_t add_string(struct writer *writer, struct lens *lens, string_id string)
{
	return add_label(writer, lens, lens_string_label(lens, string));
}

/*
 * Running time belongs to the function that ran, and a wait to the program's own function that made it.
 * Where a thread happens to be when it lacks a processor says nothing.
 */
static label_id find_place(struct lens *lens, struct gist *gist, const struct graph_row *row)
{
	if (row->tone == TONE_QUEUED)
		return lens_label(lens, "any function");
	if (row->tone == TONE_RUNNING) {
		const struct step *self =
			path_self(lens_path(lens, row->total->thread, row->total->activity));

		return self ? self->label : 0;
	}

	const struct gist_stack *stack = gist_stack(gist, row->total->thread, row->total->activity);

	return stack->steps.count ? stack->steps.items[stack->site].label : 0;
}

static uint32_t add_site(struct writer *writer, const struct graph_row *row)
{
	struct lens *lens = graph_lens_of(writer->graph, row);
	const struct profile *profile = lens_profile(lens);
	const struct activity *activity = profile_activity(profile, row->total->activity);
	struct gist *gist = row->in_base ? writer->base_gist : writer->gist;
	struct site site = { .tone = row->tone,
			     .where = add_label(writer, lens, find_place(lens, gist, row)) };

	site.wait = add_label(writer, lens, lens_wait_label(lens, row->total->activity));
	/* What is idle in one run may not be in the other. */
	if (!writer->graph->base)
		site.idle = wait_is_idle(gist_wait(gist, row->total->thread, row->total->activity));
	/* A pool of idle threads is to take one line, and two runs seldom name their resources alike. */
	if (!writer->graph->base && !site.idle) {
		site.resource = add_label(writer, lens, lens_awaited(lens, row->total->activity));
		site.behind = add_string(writer, lens, profile_thread(profile, activity->behind)->name);
	}
	return table_intern(&writer->sites, &site);
}

static uint32_t add_owner(struct writer *writer, const struct graph_row *row)
{
	struct lens *lens = graph_lens_of(writer->graph, row);
	const struct thread *thread = profile_thread(lens_profile(lens), row->total->thread);
	struct owner owner = { row->in_base, thread->serial, thread->pid, thread->tid,
			       .name = add_string(writer, lens, thread->name) };

	owner.process = add_string(writer, lens, thread->process_name);

	struct member member = { table_intern(&writer->owners, &owner), row->total->thread };

	table_put(&writer->members, &member, NULL);
	return member.owner;
}

static void write_nodes(struct writer *writer)
{
	const struct graph *graph = writer->graph;
	FILE *out = writer->out;

	fputs("\"nodes\":{", out);
	write_column(out, "depth", node, &graph->nodes, node->depth);
	fputs(",\n", out);
	write_column(out, "label", node, &graph->nodes, add_label(writer, graph->lens, node->step.label));
	fputs(",\n", out);
	write_column(out, "kind", node, &graph->nodes, node->step.kind);
	fputs("},\n", out);
}

static void write_stacks(struct writer *writer)
{
	const struct graph *graph = writer->graph;
	FILE *out = writer->out;

	fputs("\"stacks\":{", out);
	write_column(out, "node", row, &graph->rows, row->node);
	fputs(",\n", out);
	write_column(out, "thread", row, &graph->rows, add_owner(writer, row));
	fputs(",\n", out);
	write_column(out, "tone", row, &graph->rows, row->in_base ? TONE_COUNT : row->tone);
	fputs(",\n", out);
	write_column(out, "site", row, &graph->rows, add_site(writer, row));
	fputs(",\n", out);
	write_column(out, "us", row, &graph->rows, row->us);
	fputs(",\n", out);
	write_column(out, "longestUs", row, &graph->rows, row->total->longest_wait_us);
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
			site == writer->sites.entries ? "" : ",", site->tone, site->where, site->wait,
			site->resource, site->behind, site->idle ? "true" : "false");
	fputs("],\n", writer->out);
}

static void add_spans(span_list *spans, const struct graph *graph, const struct timeline *timeline,
		      const struct member *member)
{
	size_t count;
	const struct slice *slices = timeline_slices(timeline, member->thread, &count);

	for (size_t i = 0; i < count; i++) {
		const struct graph_row *row = graph_find_row(graph, member->thread, slices[i].activity);

		if (row)
			array_push(spans,
				   (struct span_entry){ member->owner, (uint32_t)(row - graph->rows.items),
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
		add_spans(&spans, writer->graph, timeline, member);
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
		quote_json(writer->out, lens_text(writer->graph->lens, *label));
	}
	fputs("],\n\"toneNames\":[", writer->out);
	for (enum tone tone = 0; tone < TONE_COUNT; tone++) {
		fputs(tone ? "," : "", writer->out);
		quote_json(writer->out, tone_name(tone));
	}
	fputc(']', writer->out);
}

void web_data_write(FILE *out, const struct graph *graph, const struct timeline *timeline)
{
	struct writer writer = { .out = out, .graph = graph, .gist = gist_create(graph->lens) };

	writer.base_gist = graph->base ? gist_create(graph->base) : NULL;
	table_init(&writer.labels, sizeof(label_id), sizeof(label_id));
	table_init(&writer.owners, sizeof(struct owner), sizeof(struct owner));
	table_init(&writer.members, sizeof(struct member), sizeof(struct member));
	table_init(&writer.sites, sizeof(struct site), sizeof(struct site));
	add_label(&writer, graph->lens, 0);
	fprintf(out, "<script id=\"data\" type=\"application/json\">{\"compares\":%s,\n",
		graph->base ? "true" : "false");
	write_nodes(&writer);
	write_stacks(&writer);
	write_threads(&writer);
	write_sites(&writer);
	/* A range of one run has no counterpart in the other. */
	if (timeline && !graph->base && graph->rows.count)
		write_timeline(&writer, timeline);
	write_names(&writer);
	fputs("}</script>\n", out);
	table_deinit(&writer.sites);
	table_deinit(&writer.members);
	table_deinit(&writer.owners);
	table_deinit(&writer.labels);
	gist_destroy(writer.base_gist);
	gist_destroy(writer.gist);
}
