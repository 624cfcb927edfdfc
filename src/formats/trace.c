/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The Trace Event Format, which Perfetto shows as a timeline of each thread's stack. */
#include <inttypes.h>

#include "base/alloc.h"
#include "formats/quote.h"
#include "formats/tracks.h"

/* Above any id that Linux gives.  For threads that have none, or whose id an earlier thread had. */
enum { FIRST_SPARE_ID = 5000000 };

struct writer {
	FILE *out;
	const struct graph *graph;
	const struct timeline *timeline;
	struct table named_pids, used_tids;
	uint32_t spare_id;
	bool any_event;

	/* Of the track that is being written: */
	uint32_t pid, tid;
	graph_path open, next;
};

static void begin_event(struct writer *writer, char phase, const char *name)
{
	fprintf(writer->out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"name\":",
		writer->any_event ? "," : "", phase, writer->pid, writer->tid);
	quote_json(writer->out, name);
	writer->any_event = true;
}

static void write_name(struct writer *writer, const char *what, const char *name)
{
	begin_event(writer, 'M', what);
	fputs(",\"args\":{\"name\":", writer->out);
	quote_json(writer->out, name);
	fputs("}}", writer->out);
}

static void write_edge(struct writer *writer, char phase, uint32_t node, int64_t us)
{
	const struct graph *graph = writer->graph;

	begin_event(writer, phase, lens_text(graph->lens, graph->nodes.items[node].step.label));
	fprintf(writer->out, ",\"ts\":%" PRId64 "}", us);
}

static void close_to_depth(struct writer *writer, size_t depth, int64_t us)
{
	while (writer->open.count > depth)
		write_edge(writer, 'E', writer->open.items[--writer->open.count], us);
}

/* How many of the open frames go on into the next piece. */
static size_t count_shared(const struct writer *writer, const struct track_piece *before,
			   const struct track_piece *piece)
{
	size_t limit = MIN(writer->open.count, writer->next.count), depth = 0;

	if (before->start_us + before->length_us != piece->start_us)
		return 0;
	/* Two waits in a row, at one place, are still two waits. */
	if (before->row == piece->row && piece->row->tone != TONE_RUNNING)
		return limit - 1;
	while (depth < limit && writer->open.items[depth] == writer->next.items[depth])
		depth++;
	return depth;
}

static void write_pieces(struct writer *writer, const struct track *track)
{
	int64_t end_us = 0;

	array_each(piece, &track->pieces) {
		graph_trace(writer->graph, piece->row->node, &writer->next);
		if (piece > track->pieces.items)
			close_to_depth(writer, count_shared(writer, piece - 1, piece), end_us);
		for (size_t i = writer->open.count; i < writer->next.count; i++) {
			write_edge(writer, 'B', writer->next.items[i], piece->start_us);
			array_push(&writer->open, writer->next.items[i]);
		}
		end_us = piece->start_us + piece->length_us;
	}
	close_to_depth(writer, 0, end_us);
}

static bool is_new(struct table *ids, uint32_t id)
{
	bool added;

	table_put(ids, &id, &added);
	return added;
}

static void write_track(struct writer *writer, const struct track *track)
{
	const struct thread *thread = track->thread;
	struct lens *lens = writer->graph->lens;
	AUTO_FREE char *name = tracks_name(writer->graph, writer->timeline, track);

	writer->pid = thread->pid ? thread->pid : FIRST_SPARE_ID;
	writer->tid = thread->tid;
	while (!writer->tid || !is_new(&writer->used_tids, writer->tid))
		writer->tid = ++writer->spare_id;
	if (thread->process_name && is_new(&writer->named_pids, writer->pid))
		write_name(writer, "process_name",
			   lens_text(lens, lens_string_label(lens, thread->process_name)));
	write_name(writer, "thread_name", name);
	write_pieces(writer, track);
}

static bool write_trace(FILE *out, const struct format_input *input, UNUSED struct error *error)
{
	CLEANUP(graph_deinit) struct graph graph;

	graph_init(&graph, input);

	CLEANUP(tracks_deinit) track_list tracks = tracks_make(&graph, input->timeline);
	struct writer writer = { out, &graph, input->timeline, .spare_id = FIRST_SPARE_ID };

	table_init(&writer.named_pids, sizeof(uint32_t), sizeof(uint32_t));
	table_init(&writer.used_tids, sizeof(uint32_t), sizeof(uint32_t));
	fputs("{\"traceEvents\":[", out);
	array_each(track, &tracks)
		write_track(&writer, track);
	fputs("\n],\"displayTimeUnit\":\"ms\",\"otherData\":{\"version\":\"" PACKAGE_STRING "\"}}\n", out);
	array_deinit(&writer.next);
	array_deinit(&writer.open);
	table_deinit(&writer.used_tids);
	table_deinit(&writer.named_pids);
	return true;
}

const struct format format_trace = {
	.name = "trace",
	.endings = { ".trace.json" },
	.wants_timeline = true,
	.write = write_trace,
};
