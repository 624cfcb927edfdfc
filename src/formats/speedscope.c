/* SPDX-License-Identifier: GPL-3.0-or-later */
/* speedscope's own JSON, with a profile for each thread. */
#include <inttypes.h>

#include "base/alloc.h"
#include "formats/caption.h"
#include "formats/quote.h"
#include "formats/tracks.h"
#include "profile/memo.h"

/* Every sample repeats its whole stack.  Above this many frames in all, only totals are written. */
enum { TIMED_FRAMES_LIMIT = 1 << 24 };

struct speedscope_writer {
	FILE *out;
	const struct flat_tree *tree;
	ARRAY(uint32_t) frame_by_label; /* the index among the shared frames, plus one */
	flat_tree_path path;
};

static void write_frame(const struct speedscope_writer *writer, const struct path_step *step)
{
	struct query *query = writer->tree->query;
	const struct frame *frame = profile_frame(query_profile(query), step->frame);

	fputs("{\"name\":", writer->out);
	quote_json(writer->out, query_text(query, step->label));
	if (frame->file) {
		fputs(",\"file\":", writer->out);
		quote_json(writer->out, profile_string(query_profile(query), frame->file));
	}
	/* Without --lines, the label stands for all of a function's lines. */
	if (frame->line && query_options(query)->lines)
		fprintf(writer->out, ",\"line\":%" PRIu32, frame->line);
	fputc('}', writer->out);
}

static void write_frames(struct speedscope_writer *writer)
{
	uint32_t count = 0;

	for (size_t i = 1; i < writer->tree->nodes.count; i++) {
		const struct path_step *step = &writer->tree->nodes.items[i].step;
		uint32_t *slot = memo_at(&writer->frame_by_label, step->label);

		if (*slot)
			continue;
		fputs(count ? ",\n" : "\n", writer->out);
		write_frame(writer, step);
		*slot = ++count;
	}
}

static void write_sample(struct speedscope_writer *writer, uint32_t node)
{
	flat_tree_get_path(writer->tree, node, &writer->path);
	for (size_t i = 0; i < writer->path.count; i++) {
		label_id label = writer->tree->nodes.items[writer->path.items[i]].step.label;

		fprintf(writer->out, "%c%" PRIu32, i ? ',' : '[',
			*memo_at(&writer->frame_by_label, label) - 1);
	}
	fputc(']', writer->out);
}

static void write_profile(struct speedscope_writer *writer, const char *name, const struct track *track)
{
	FILE *out = writer->out;

	fputs("\n{\"type\":\"sampled\",\"name\":", out);
	quote_json(out, name);
	fprintf(out, ",\"unit\":\"microseconds\",\"startValue\":0,\"endValue\":%" PRId64 ",\"samples\":[",
		track->us);
	for (size_t i = 0; i < track->pieces.count; i++) {
		fputs(i ? "," : "", out);
		write_sample(writer, track->pieces.items[i].row->node);
	}
	fputs("],\"weights\":[", out);
	for (size_t i = 0; i < track->pieces.count; i++)
		fprintf(out, "%s%" PRId64, i ? "," : "", track->pieces.items[i].length_us);
	fputs("]}", out);
}

static void write_profiles(struct speedscope_writer *writer, const track_list *tracks)
{
	/* speedscope refuses a file that has no profiles. */
	if (!tracks->count)
		write_profile(writer, "no threads", &(struct track){ 0 });
	array_each(track, tracks) {
		AUTO_FREE char *numbered = xasprintf("%s [%" PRIu32 "]", track->name, track->thread->tid);

		fputs(track > tracks->items ? "," : "", writer->out);
		write_profile(writer, track->thread->tid ? numbered : track->name, track);
	}
}

static track_list make_tracks(const struct flat_tree *tree, const struct timeline *timeline)
{
	track_list tracks = tracks_make(tree, timeline);
	size_t frames = 0;

	array_each(track, &tracks)
		array_each(piece, &track->pieces)
			frames += tree->nodes.items[piece->row->node].depth;
	if (frames <= TIMED_FRAMES_LIMIT)
		return tracks;
	tracks_deinit(&tracks);
	return tracks_make(tree, NULL);
}

static bool write_speedscope(FILE *out, const struct format_input *input, UNUSED struct error *error)
{
	CLEANUP(flat_tree_deinit) struct flat_tree tree;

	flat_tree_init(&tree, input);

	CLEANUP(tracks_deinit) track_list tracks = make_tracks(&tree, input->timeline);
	struct speedscope_writer writer = { .out = out, .tree = &tree };

	fputs("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
	      "\"exporter\":\"" PACKAGE_NAME "@" PACKAGE_VERSION "\",\"activeProfileIndex\":0,\"name\":",
	      out);
	quote_json(out, caption_title(input->query));
	fputs(",\n\"shared\":{\"frames\":[", out);
	write_frames(&writer);
	fputs("]},\n\"profiles\":[", out);
	write_profiles(&writer, &tracks);
	fputs("]}\n", out);
	array_deinit(&writer.path);
	array_deinit(&writer.frame_by_label);
	return true;
}

const struct format format_speedscope = {
	.name = "speedscope",
	.endings = { ".speedscope.json" },
	.wants_timeline = true,
	.shows_waits = true,
	.write = write_speedscope,
};
