/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The Trace Event Format, which Perfetto shows as a timeline of each thread's stack. */
#include <inttypes.h>

#include "formats/quote.h"
#include "formats/tracks.h"

/* Ids above any that Linux gives, for threads that have none or that reuse an earlier thread's. */
enum { FIRST_SPARE_ID = 5000000 };

/* One frame, for as long as it stays on the stack. */
struct trace_event {
	uint32_t node;
	int64_t start_us, end_us;
};

struct trace_writer {
	FILE *out;
	const struct flat_tree *tree;
	struct table named_pids, used_tids;
	uint32_t spare_id;
	bool any_event;

	/* Of the track that is being written: */
	uint32_t pid, tid;
	ARRAY(struct trace_event) events; /* callers first, so that viewers nest events with equal times */
	ARRAY(size_t) open;		  /* the events of the latest piece */
	flat_tree_path path;
};

static void begin_event(struct trace_writer *writer, char phase, const char *name)
{
	fprintf(writer->out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"name\":",
		writer->any_event ? "," : "", phase, writer->pid, writer->tid);
	quote_json(writer->out, name);
	writer->any_event = true;
}

static void write_name(struct trace_writer *writer, const char *what, const char *name)
{
	begin_event(writer, 'M', what);
	fputs(",\"args\":{\"name\":", writer->out);
	quote_json(writer->out, name);
	fputs("}}", writer->out);
}

/* How many of the open events continue into `piece`, whose nodes are in writer->path. */
static size_t count_shared(const struct trace_writer *writer, const struct track_piece *before,
			   const struct track_piece *piece)
{
	size_t limit = MIN(writer->open.count, writer->path.count), depth = 0;

	if (before->start_us + before->length_us != piece->start_us)
		return 0;
	/* Successive waits at one stack stay separate events. */
	if (before->row == piece->row && piece->row->category != CATEGORY_RUNNING)
		return limit - 1;
	while (depth < limit &&
	       writer->events.items[writer->open.items[depth]].node == writer->path.items[depth])
		depth++;
	return depth;
}

static void find_events(struct trace_writer *writer, const struct track *track)
{
	writer->events.count = 0;
	array_each(piece, &track->pieces) {
		flat_tree_get_path(writer->tree, piece->row->node, &writer->path);
		writer->open.count = piece > track->pieces.items ? count_shared(writer, piece - 1, piece) : 0;
		for (size_t i = writer->open.count; i < writer->path.count; i++) {
			array_push(&writer->open, writer->events.count);
			array_push(&writer->events, (struct trace_event){ writer->path.items[i],
									  .start_us = piece->start_us });
		}
		array_each(index, &writer->open)
			writer->events.items[*index].end_us = piece->start_us + piece->length_us;
	}
}

static void write_events(struct trace_writer *writer)
{
	const struct flat_tree *tree = writer->tree;

	array_each(event, &writer->events) {
		begin_event(writer, 'X', query_text(tree->query, tree->nodes.items[event->node].step.label));
		fprintf(writer->out, ",\"ts\":%" PRId64 ",\"dur\":%" PRId64 "}", event->start_us,
			event->end_us - event->start_us);
	}
}

static bool is_new(struct table *ids, uint32_t id)
{
	bool added;

	table_put(ids, &id, &added);
	return added;
}

static void write_track(struct trace_writer *writer, const struct track *track)
{
	const struct thread *thread = track->thread;

	writer->pid = thread->pid ? thread->pid : FIRST_SPARE_ID;
	writer->tid = thread->tid;
	while (!writer->tid || !is_new(&writer->used_tids, writer->tid))
		writer->tid = ++writer->spare_id;
	if (thread->process_name && is_new(&writer->named_pids, writer->pid))
		write_name(writer, "process_name",
			   query_string_text(writer->tree->query, thread->process_name));
	write_name(writer, "thread_name", track->name);
	find_events(writer, track);
	write_events(writer);
}

static bool write_trace(FILE *out, const struct format_input *input, UNUSED struct error *error)
{
	CLEANUP(flat_tree_deinit) struct flat_tree tree;

	flat_tree_init(&tree, input);

	CLEANUP(tracks_deinit) track_list tracks = tracks_make(&tree, input->timeline);
	struct trace_writer writer = { out, &tree, .spare_id = FIRST_SPARE_ID };

	table_init(&writer.named_pids, sizeof(uint32_t), sizeof(uint32_t));
	table_init(&writer.used_tids, sizeof(uint32_t), sizeof(uint32_t));
	fputs("{\"traceEvents\":[", out);
	array_each(track, &tracks)
		write_track(&writer, track);
	fputs("\n],\"displayTimeUnit\":\"ms\",\"otherData\":{\"version\":\"" PACKAGE_STRING "\"}}\n", out);
	array_deinit(&writer.path);
	array_deinit(&writer.events);
	array_deinit(&writer.open);
	table_deinit(&writer.used_tids);
	table_deinit(&writer.named_pids);
	return true;
}

const struct format format_trace = {
	.name = "trace",
	.endings = { ".trace.json" },
	.wants_timeline = true,
	.shows_waits = true,
	.write = write_trace,
};
