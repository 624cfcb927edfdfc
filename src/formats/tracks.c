/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/tracks.h"

#include "base/alloc.h"
#include "base/text.h"
#include "profile/timeline.h"

/* A thread keeps its track through renames.  Those of a folded file have nothing but their names. */
struct identity {
	uint32_t serial, pid, tid;
	thread_id nameless;
};

/* Makes a track for each thread with time, and returns their indexes plus one, by thread id. */
static uint32_t *assign_tracks(const struct flat_tree *tree, track_list *tracks)
{
	const struct profile *profile = query_profile(tree->query);
	uint32_t *places = xcalloc(profile->threads.count, sizeof(*places));
	struct table identities;

	table_init(&identities, sizeof(struct identity), sizeof(struct identity));
	array_each(row, &tree->rows)
		places[row->total->thread] = 1;
	for (thread_id id = 0; id < profile->threads.count; id++) {
		const struct thread *thread = profile_thread(profile, id);
		struct identity identity = { thread->serial, thread->pid, thread->tid, thread->tid ? 0 : id };

		if (!places[id])
			continue;
		places[id] = table_intern(&identities, &identity) + 1;
		array_resize(tracks, identities.count);
		tracks->items[places[id] - 1].thread = thread;
	}
	table_deinit(&identities);
	return places;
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

	return (a->start_us > b->start_us) - (a->start_us < b->start_us);
}

/* Keeps the pieces only if they can be drawn one after another. */
static void settle_order(struct track *track)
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

	if (a->running_us != b->running_us)
		return a->running_us > b->running_us ? -1 : 1;
	return (a->thread > b->thread) - (a->thread < b->thread);
}

track_list tracks_make(const struct flat_tree *tree, const struct timeline *timeline)
{
	track_list tracks = { 0 };
	AUTO_FREE uint32_t *places = assign_tracks(tree, &tracks);

	if (!tracks.count)
		return tracks;
	for (thread_id id = 0; timeline && id < query_profile(tree->query)->threads.count; id++)
		if (places[id])
			add_slices(&tracks.items[places[id] - 1], tree, timeline, id);
	array_each(track, &tracks)
		settle_order(track);
	array_each(row, &tree->rows)
		add_total(&tracks.items[places[row->total->thread] - 1], row);
	array_sort(&tracks, compare_tracks);
	return tracks;
}

void tracks_deinit(track_list *tracks)
{
	array_each(track, tracks)
		array_deinit(&track->pieces);
	array_deinit(tracks);
}

char *tracks_name(const struct flat_tree *tree, const struct timeline *timeline, const struct track *track)
{
	const char *name = query_text(tree->query, query_string_label(tree->query, track->thread->name));

	if (!*name)
		name = "unnamed";
	if (!track->timed)
		return xasprintf("%s (totals, not in order of time)", name);
	if (timeline_resolution_us(timeline))
		return xasprintf("%s (in order to within %s)", name,
				 text_duration(timeline_resolution_us(timeline)).text);
	return xstrdup(name);
}
