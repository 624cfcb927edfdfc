/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/tracks.h"

#include "analysis/label.h"
#include "base/alloc.h"
#include "base/text.h"
#include "profile/timeline.h"

/* Names are not in the key, so that a thread keeps its track through renames. */
struct track_key {
	uint32_t serial, pid, tid;
	thread_id entry; /* only for a thread without ids */
};

/* Makes a track for each thread with time, and returns their indexes plus one, by thread id. */
static uint32_t *assign_tracks(const struct flat_tree *tree, track_list *tracks)
{
	const struct profile *profile = query_profile(tree->query);
	uint32_t *track_by_thread = xcalloc(profile->threads.count, sizeof(*track_by_thread));
	struct table keys;

	table_init(&keys, sizeof(struct track_key), sizeof(struct track_key));
	array_each(row, &tree->rows)
		track_by_thread[row->total->thread] = 1;
	for (thread_id id = 0; id < profile->threads.count; id++) {
		const struct thread *thread = profile_thread(profile, id);
		struct track_key key = { thread->serial, thread->pid, thread->tid, thread->tid ? 0 : id };

		if (!track_by_thread[id])
			continue;
		track_by_thread[id] = table_intern(&keys, &key) + 1;
		array_resize(tracks, keys.count);
		tracks->items[track_by_thread[id] - 1].thread = thread;
	}
	table_deinit(&keys);
	return track_by_thread;
}

static void add_slices(struct track *track, const struct flat_tree *tree, const struct timeline *timeline,
		       thread_id thread)
{
	size_t count;
	const struct slice *slices = timeline_slices(timeline, thread, &count);

	for (size_t i = 0; i < count; i++) {
		const struct flat_tree_row *row = flat_tree_find_row(tree, thread, slices[i].activity);

		if (row && slices[i].weight_us > 0)
			array_push(&track->pieces,
				   (struct track_piece){ row, slices[i].start_us, slices[i].weight_us });
	}
}

static int compare_pieces(const void *left, const void *right)
{
	const struct track_piece *a = left, *b = right;

	return COMPARE(a->start_us, b->start_us);
}

/* Sorts the pieces by time, and drops them all if any overlap. */
static void sort_pieces(struct track *track)
{
	array_sort(&track->pieces, compare_pieces);
	track->timed = track->pieces.count && !(track->thread->flags & THREAD_MANY);
	for (size_t i = 1; i < track->pieces.count; i++) {
		const struct track_piece *before = &track->pieces.items[i - 1];

		track->timed &= before->start_us + before->length_us <= track->pieces.items[i].start_us;
	}
	if (!track->timed)
		track->pieces.count = 0;
}

static char *name_track(struct query *query, const struct timeline *timeline, const struct track *track)
{
	string_id id = label_thread_name(track->thread, query_options(query));
	const char *name = id ? query_string_text(query, id) : "unnamed";

	if (!track->timed)
		return xasprintf("%s (totals, not in order of time)", name);
	if (timeline_resolution_us(timeline))
		return xasprintf("%s (in order to within %s)", name,
				 text_duration(timeline_resolution_us(timeline)).text);
	return xstrdup(name);
}

static void add_total(struct track *track, const struct flat_tree_row *row)
{
	if (!track->timed)
		array_push(&track->pieces, (struct track_piece){ row, track->us, row->us });
	track->us += row->us;
	if (row->category == CATEGORY_RUNNING)
		track->running_us += row->us;
}

static int compare_tracks(const void *left, const void *right)
{
	const struct track *a = left, *b = right;

	return COMPARE(b->running_us, a->running_us) ?: COMPARE(a->thread, b->thread);
}

track_list tracks_make(const struct flat_tree *tree, const struct timeline *timeline)
{
	track_list tracks = { 0 };
	AUTO_FREE uint32_t *track_by_thread = assign_tracks(tree, &tracks);

	if (!tracks.count)
		return tracks;
	for (thread_id id = 0; timeline && id < query_profile(tree->query)->threads.count; id++)
		if (track_by_thread[id])
			add_slices(&tracks.items[track_by_thread[id] - 1], tree, timeline, id);
	array_each(track, &tracks) {
		sort_pieces(track);
		track->name = name_track(tree->query, timeline, track);
	}
	array_each(row, &tree->rows)
		add_total(&tracks.items[track_by_thread[row->total->thread] - 1], row);
	array_sort(&tracks, compare_tracks);
	return tracks;
}

void tracks_deinit(track_list *tracks)
{
	array_each(track, tracks) {
		free(track->name);
		array_deinit(&track->pieces);
	}
	array_deinit(tracks);
}
