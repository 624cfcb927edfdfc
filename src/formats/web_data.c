/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/web_data.h"

#include <inttypes.h>

#include "analysis/startup.h"
#include "analysis/wording.h"
#include "base/text.h"
#include "formats/caption.h"
#include "formats/quote.h"
#include "profile/timeline.h"

/* The labels in these structs are indexes into the file's own list, which has only those that it uses. */

struct web_table_row {
	uint32_t category, function, caller, wait, idle;
};

struct web_target {
	uint32_t doing, resource, blocker, inferred;
};

/* A thread as the page lists it.  Entries of the profile that differ only in their command line are one. */
struct web_thread {
	uint32_t in_base, serial, pid, tid, name, process;
};

struct web_thread_alias {
	uint32_t web_thread;
	thread_id thread;
};

struct web_span {
	uint32_t web_thread, stack;
	const struct slice *slice;
};

typedef ARRAY(struct web_span) span_list;

struct web_writer {
	FILE *out;
	const struct flat_tree *tree;
	struct idleness *idleness;
	struct key_frames frames;
	struct wording wordings[2]; /* by flat_tree_row.in_base */
	struct table labels, web_threads, aliases, table_rows, targets;
};

/* Writes `"name":[...]` with the value of an expression for each item of an array, and then `end`. */
#define write_column(out, name, item, array, value, end) \
	do { \
		fputs("\"" name "\":[", out); \
		array_each(item, array) \
			write_number(out, item == (array)->items, (int64_t)(value)); \
		fputs("]" end, out); \
	} while (0)

static void write_number(FILE *out, bool first, int64_t value)
{
	fprintf(out, first ? "%" PRId64 : ",%" PRId64, value);
}

static uint32_t add_label(struct web_writer *writer, const struct query *query, label_id label)
{
	return table_intern(&writer->labels,
			    &(label_id){ query_import_label(writer->tree->query, query, label) });
}

static uint32_t add_text(struct web_writer *writer, const char *text)
{
	return add_label(writer, writer->tree->query, query_label(writer->tree->query, text));
}

static uint32_t add_string(struct web_writer *writer, struct query *query, string_id string)
{
	return add_label(writer, query, query_string_label(query, string));
}

/* Whether a reader can tell from the frame which part of the program this is. */
static bool is_telling(struct query *query, frame_id frame)
{
	return frame_class_is_named_own(query_frame_class(query, frame)) &&
	       !cue_only_waits(query_cue(query, frame));
}

/*
 * Running time belongs to the function that ran, and a wait to the program's own function that made it.  CPU
 * wait gets no function, since where a thread was preempted does not explain it.  A function without a name,
 * or one that only wraps a wait, comes with the nearest caller that says more.
 */
static void find_function(struct web_writer *writer, struct query *query, const struct flat_tree_row *row,
			  struct web_table_row *table_row)
{
	struct key_frames *frames = &writer->frames;
	const struct total *total = row->total;
	label_id function;

	if (row->category == CATEGORY_CPU_WAIT) {
		table_row->function = add_text(writer, "any function");
		return;
	}
	key_frames_find(frames, query, total->thread, total->activity);
	if (row->category == CATEGORY_RUNNING) {
		const struct path_step *self = path_self(query_path(query, total->thread, total->activity));

		function = self ? self->label : 0;
	} else {
		function = key_frames_function(frames);
	}
	table_row->function = add_label(writer, query, function);
	if (row->category == CATEGORY_RUNNING && !text_glob("[*]*", query_text(query, function)))
		return;
	for (size_t i = frames->own; i < frames->steps.count; i++) {
		label_id caller = frames->steps.items[i].label;

		if (is_telling(query, frames->steps.items[i].frame)) {
			table_row->caller = caller == function ? 0 : add_label(writer, query, caller);
			return;
		}
	}
}

static uint32_t add_table_row(struct web_writer *writer, const struct flat_tree_row *row)
{
	struct query *query = flat_tree_query_of(writer->tree, row);
	struct web_table_row table_row = { .category = row->category };

	find_function(writer, query, row, &table_row);
	if (row->category != CATEGORY_RUNNING)
		table_row.wait = add_text(
			writer, wording_state(&writer->wordings[row->in_base], row->total->activity));
	/* A comparison marks nothing as idle: what is idle in one run may not be in the other. */
	if (!writer->tree->base)
		table_row.idle = wait_is_idle(
			idleness_judge(writer->idleness, row->total->thread, row->total->activity));
	return table_intern(&writer->table_rows, &table_row);
}

/* A comparison has no targets: ports, addresses and threads differ from one run to the next. */
static uint32_t add_target(struct web_writer *writer, const struct flat_tree_row *row)
{
	if (writer->tree->base || row->category == CATEGORY_RUNNING)
		return 0;

	struct wording *wording = &writer->wordings[0];
	activity_id id = row->total->activity;
	const struct activity *activity = profile_activity(wording->profile, id);
	const struct thread *blocker = profile_thread(wording->profile, activity->blocker);
	struct web_target target = { .inferred = activity->link == LINK_INFERRED };

	target.doing = add_text(writer, wording_doing(wording, id));
	target.resource = add_label(writer, wording->query, query_awaited(wording->query, id));
	if (profile_is_external(blocker))
		target.blocker = add_text(writer, wording_thread(wording, activity->blocker));
	else
		target.blocker = add_string(writer, wording->query,
					    query_thread_name(wording->query, activity->blocker));
	return table_intern(&writer->targets, &target);
}

static uint32_t add_thread(struct web_writer *writer, const struct flat_tree_row *row)
{
	struct query *query = flat_tree_query_of(writer->tree, row);
	const struct thread *thread = profile_thread(query_profile(query), row->total->thread);
	struct web_thread web_thread = { row->in_base, thread->serial, thread->pid, thread->tid,
					 .name = add_string(writer, query,
							    query_thread_name(query, row->total->thread)) };

	web_thread.process = add_string(writer, query, thread->process_name);

	struct web_thread_alias alias = { table_intern(&writer->web_threads, &web_thread),
					  row->total->thread };

	table_put(&writer->aliases, &alias, NULL);
	return alias.web_thread;
}

/* Marks the start-up frames of each stack in a row's chain of blame, unless they are the whole stack. */
static void mark_startup(const struct flat_tree *tree, const struct flat_tree_row *row, bool *startup)
{
	struct query *query = flat_tree_query_of(tree, row);
	const struct path *path = query_path(query, row->total->thread, row->total->activity);
	const struct path_step *steps = path->steps.items;
	flat_tree_path nodes = { 0 };

	flat_tree_get_path(tree, row->node, &nodes);
	for (size_t first = 0; first < path->steps.count; first++) {
		if (steps[first].kind != PATH_FRAME || (first && steps[first - 1].kind == PATH_FRAME))
			continue;

		size_t own = first + startup_count(query, steps + first, path->steps.count - first);

		for (size_t i = first; i < own && own < path->steps.count && steps[own].kind == PATH_FRAME;
		     i++)
			startup[nodes.items[i]] = true;
	}
	array_deinit(&nodes);
}

static void write_nodes(struct web_writer *writer)
{
	const struct flat_tree *tree = writer->tree;
	AUTO_FREE bool *startup = xcalloc(tree->nodes.count, sizeof(*startup));
	FILE *out = writer->out;

	array_each(row, &tree->rows)
		mark_startup(tree, row, startup);
	fputs("\"nodes\":{", out);
	write_column(out, "depth", node, &tree->nodes, node->depth, ",\n");
	write_column(out, "label", node, &tree->nodes, add_label(writer, tree->query, node->step.label),
		     ",\n");
	write_column(out, "startup", node, &tree->nodes, startup[node - tree->nodes.items], ",\n");
	write_column(out, "kind", node, &tree->nodes, node->step.kind, "},\n");
}

static void write_stacks(struct web_writer *writer)
{
	const struct flat_tree *tree = writer->tree;
	FILE *out = writer->out;

	fputs("\"stacks\":{", out);
	write_column(out, "node", row, &tree->rows, row->node, ",\n");
	write_column(out, "thread", row, &tree->rows, add_thread(writer, row), ",\n");
	write_column(out, "category", row, &tree->rows, row->in_base ? CATEGORY_COUNT : row->category, ",\n");
	write_column(out, "tableRow", row, &tree->rows, add_table_row(writer, row), ",\n");
	write_column(out, "target", row, &tree->rows, add_target(writer, row), ",\n");
	write_column(out, "us", row, &tree->rows, row->us, ",\n");
	write_column(out, "longestUs", row, &tree->rows, row->total->longest_wait_us, "},\n");
}

static void write_threads(const struct web_writer *writer)
{
	fputs("\"threads\":[", writer->out);
	table_each(const struct web_thread, web_thread, &writer->web_threads)
		fprintf(writer->out, "%s{\"name\":%u,\"process\":%u,\"pid\":%u,\"tid\":%u}",
			web_thread == writer->web_threads.entries ? "" : ",", web_thread->name,
			web_thread->process, web_thread->pid, web_thread->tid);
	fputs("],\n", writer->out);
}

static void write_table_rows(const struct web_writer *writer)
{
	fputs("\"tableRows\":[", writer->out);
	table_each(const struct web_table_row, table_row, &writer->table_rows)
		fprintf(writer->out, "%s{\"category\":%u,\"name\":%u,\"caller\":%u,\"wait\":%u,\"idle\":%s}",
			table_row == writer->table_rows.entries ? "" : ",", table_row->category,
			table_row->function, table_row->caller, table_row->wait,
			table_row->idle ? "true" : "false");
	fputs("],\n", writer->out);
}

static void write_targets(const struct web_writer *writer)
{
	fputs("\"targets\":[", writer->out);
	table_each(const struct web_target, target, &writer->targets)
		fprintf(writer->out, "%s{\"doing\":%u,\"resource\":%u,\"blocker\":%u,\"inferred\":%s}",
			target == writer->targets.entries ? "" : ",", target->doing, target->resource,
			target->blocker, target->inferred ? "true" : "false");
	fputs("],\n", writer->out);
}

static void add_spans(span_list *spans, const struct flat_tree *tree, const struct timeline *timeline,
		      const struct web_thread_alias *alias)
{
	size_t count;
	const struct slice *slices = timeline_slices(timeline, alias->thread, &count);

	for (size_t i = 0; i < count; i++) {
		const struct flat_tree_row *row = flat_tree_find_row(tree, alias->thread, slices[i].activity);

		if (row)
			array_push(spans,
				   (struct web_span){ alias->web_thread, (uint32_t)(row - tree->rows.items),
						      &slices[i] });
	}
}

static int compare_spans(const void *left, const void *right)
{
	const struct web_span *a = left, *b = right;

	return COMPARE(a->web_thread, b->web_thread) ?: COMPARE(a->slice->start_us, b->slice->start_us);
}

static int64_t end_us(const struct web_span *span)
{
	return span->slice->start_us + span->slice->length_us;
}

static void write_timeline(const struct web_writer *writer, const struct timeline *timeline)
{
	span_list spans = { 0 };
	FILE *out = writer->out;

	table_each(const struct web_thread_alias, alias, &writer->aliases)
		add_spans(&spans, writer->tree, timeline, alias);
	array_sort(&spans, compare_spans);
	fputs("\"timeline\":{", out);
	write_column(out, "stack", span, &spans, span->stack, ",\n");
	write_column(out, "gapUs", span, &spans,
		     span->slice->start_us - (span > spans.items ? end_us(span - 1) : 0), ",\n");
	write_column(out, "lengthUs", span, &spans, span->slice->length_us, ",\n");
	write_column(out, "extraUs", span, &spans, span->slice->weight_us - span->slice->length_us, "},\n");
	array_deinit(&spans);
}

static void write_names(const struct web_writer *writer)
{
	fputs("\"labels\":[", writer->out);
	table_each(const label_id, label, &writer->labels) {
		fputs(label == writer->labels.entries ? "" : ",", writer->out);
		quote_json(writer->out, query_text(writer->tree->query, *label));
	}
	fputs("],\n\"categoryNames\":[", writer->out);
	for (enum category category = 0; category < CATEGORY_COUNT; category++) {
		fputs(category ? "," : "", writer->out);
		quote_json(writer->out, category_name(category));
	}
	fputc(']', writer->out);
}

void web_data_write(FILE *out, const struct flat_tree *tree, const struct timeline *timeline)
{
	struct web_writer writer = { .out = out, .tree = tree, .idleness = idleness_create(tree->query) };
	AUTO_FREE char *filters = caption_filters(tree->query);

	table_init(&writer.labels, sizeof(label_id), sizeof(label_id));
	table_init(&writer.web_threads, sizeof(struct web_thread), sizeof(struct web_thread));
	table_init(&writer.aliases, sizeof(struct web_thread_alias), sizeof(struct web_thread_alias));
	table_init(&writer.table_rows, sizeof(struct web_table_row), sizeof(struct web_table_row));
	table_init(&writer.targets, sizeof(struct web_target), sizeof(struct web_target));
	add_label(&writer, tree->query, 0);
	table_intern(&writer.targets, &(struct web_target){ 0 });
	wording_init(&writer.wordings[0], tree->query);
	wording_init(&writer.wordings[1], tree->base ?: tree->query);
	text_make_safe(filters);
	fprintf(out, "<script id=\"data\" type=\"application/json\">{\"compares\":%s,\"filters\":%u,\n",
		tree->base ? "true" : "false", add_text(&writer, filters));
	write_nodes(&writer);
	write_stacks(&writer);
	write_threads(&writer);
	write_table_rows(&writer);
	write_targets(&writer);
	/* A comparison has no timeline: a range of one run has no counterpart in the other. */
	if (timeline && !tree->base && tree->rows.count)
		write_timeline(&writer, timeline);
	write_names(&writer);
	fputs("}</script>\n", out);
	wording_deinit(&writer.wordings[1]);
	wording_deinit(&writer.wordings[0]);
	table_deinit(&writer.targets);
	table_deinit(&writer.table_rows);
	table_deinit(&writer.aliases);
	table_deinit(&writer.web_threads);
	table_deinit(&writer.labels);
	array_deinit(&writer.frames.steps);
	idleness_destroy(writer.idleness);
}
