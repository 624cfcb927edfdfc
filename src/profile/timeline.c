/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/timeline.h"

#include "base/alloc.h"
#include "profile/memo.h"

/* Coarsening stops when the run has only MIN_BUCKETS buckets.  The timeline then grows as the totals do. */
enum { MIN_BUCKETS = 32, FINEST_RESOLUTION_US = 1000 };

typedef ARRAY(struct slice) slice_list;

struct timeline {
	struct profile *profile;
	ARRAY(slice_list) threads; /* by thread id */
	size_t slice_count, limit;
	int64_t start_us, end_us, resolution_us;
	ARRAY(size_t) joined; /* while coarsening, by activity: the index of its joined slice plus one */
};

static int64_t slice_end_us(const struct slice *slice)
{
	return slice->start_us + slice->length_us;
}

static void join(struct slice *slice, const struct slice *later, bool overlapping)
{
	int64_t end_us = overlapping ? MAX(slice_end_us(slice), slice_end_us(later)) :
				       slice_end_us(slice) + later->length_us;

	slice->start_us = MIN(slice->start_us, later->start_us);
	slice->length_us = end_us - slice->start_us;
	slice->weight_us += later->weight_us;
	slice->samples += later->samples;
}

/*
 * Joins the short slices from `*next` on that start in one bucket, and puts the results from `kept` on.
 * Returns the new number of slices kept.
 */
static size_t coarsen_bucket(struct timeline *timeline, slice_list *slices, size_t *next, size_t kept,
			     bool overlapping)
{
	int64_t bucket = slices->items[*next].start_us / timeline->resolution_us;
	size_t first = kept;

	for (; *next < slices->count; ++*next) {
		const struct slice *slice = &slices->items[*next];
		size_t *joined = memo_at(&timeline->joined, slice->activity);
		bool lasting = !overlapping && slice->length_us >= timeline->resolution_us;

		if (kept > first && (lasting || slice->start_us / timeline->resolution_us != bucket))
			break;
		if (*joined) {
			join(&slices->items[*joined - 1], slice, overlapping);
		} else {
			slices->items[kept++] = *slice;
			*joined = kept;
		}
	}
	for (size_t i = first; i < kept; i++) {
		timeline->joined.items[slices->items[i].activity] = 0;
		if (i > first && !overlapping)
			slices->items[i].start_us = slice_end_us(&slices->items[i - 1]);
	}
	return kept;
}

static void coarsen_thread(struct timeline *timeline, thread_id thread)
{
	slice_list *slices = &timeline->threads.items[thread];
	size_t kept = 0;

	for (size_t next = 0; next < slices->count;)
		kept = coarsen_bucket(timeline, slices, &next, kept,
				      profile_thread_overlaps(timeline->profile, thread));
	if (kept == slices->count)
		return;
	timeline->slice_count -= slices->count - kept;
	slices->items = xreallocarray(slices->items, kept, sizeof(struct slice));
	slices->count = slices->capacity = kept;
}

static void coarsen(struct timeline *timeline)
{
	timeline->resolution_us = MAX(timeline->resolution_us, FINEST_RESOLUTION_US);
	for (;; timeline->resolution_us *= 2) {
		for (thread_id thread = 0; thread < timeline->threads.count; thread++)
			coarsen_thread(timeline, thread);
		if (timeline->slice_count <= timeline->limit / 2 ||
		    timeline->resolution_us >= (timeline->end_us - timeline->start_us) / MIN_BUCKETS)
			break;
	}
	timeline->limit = MAX(timeline->limit, timeline->slice_count + timeline->slice_count / 2);
}

static bool continues(const struct timeline *timeline, const struct slice *last, const struct span *span)
{
	if (last->activity != span->activity || slice_end_us(last) != span->start_us)
		return false;
	/* A slice's weight counts as spread evenly, so slices of different densities are not joined. */
	if (last->weight_us != last->length_us || span->weight_us != span->length_us)
		return false;
	return span->same_wait || !span->wait_us ||
	       profile_activity(timeline->profile, span->activity)->state == STATE_RUNNING;
}

static void on_span(void *context, const struct span *span)
{
	struct timeline *timeline = context;
	slice_list *slices = memo_at(&timeline->threads, span->thread);
	struct slice slice = { span->start_us, span->length_us, span->weight_us,
			       span->activity, span->samples,	span->same_wait };

	timeline->start_us = timeline->slice_count ? MIN(timeline->start_us, slice.start_us) : slice.start_us;
	timeline->end_us = MAX(timeline->end_us, slice_end_us(&slice));
	if (slices->count && continues(timeline, array_last(slices), span)) {
		join(array_last(slices), &slice, false);
		return;
	}
	array_push(slices, slice);
	if (++timeline->slice_count > timeline->limit)
		coarsen(timeline);
}

struct timeline *timeline_create(struct profile *profile)
{
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));

	timeline->profile = profile;
	timeline->limit = TIMELINE_SLICE_LIMIT;
	profile_listen(profile, (struct profile_listener){ .on_span = on_span, .context = timeline });
	return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
	if (!timeline)
		return;
	profile_unlisten(timeline->profile, timeline);
	array_deinit(&timeline->joined);
	array_each(slices, &timeline->threads)
		array_deinit(slices);
	array_deinit(&timeline->threads);
	free(timeline);
}

void timeline_set_limit(struct timeline *timeline, size_t slices)
{
	timeline->limit = slices;
}

const struct slice *timeline_slices(const struct timeline *timeline, thread_id thread, size_t *count)
{
	*count = thread < timeline->threads.count ? timeline->threads.items[thread].count : 0;
	return *count ? timeline->threads.items[thread].items : NULL;
}

int64_t timeline_resolution_us(const struct timeline *timeline)
{
	return timeline->resolution_us;
}

static int64_t weight_before(const struct slice *slice, int64_t time_us)
{
	if (time_us <= slice->start_us)
		return 0;
	if (time_us >= slice_end_us(slice))
		return slice->weight_us;
	return (int64_t)((__int128_t)slice->weight_us * (time_us - slice->start_us) / slice->length_us);
}

int64_t slice_weight_within(const struct slice *slice, int64_t from_us, int64_t to_us)
{
	return weight_before(slice, to_us) - weight_before(slice, from_us);
}
