/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/hot_spot.h"

#include "profile/memo.h"

enum { HOT_ONE_IN = 3 }; /* a function sums the stacks up if it has a third of their time */

struct function_time {
	int64_t us;
	const struct total *latest; /* so that recursion counts once */
};

struct spot_search {
	struct query *query;
	struct key_frames frames;
	ARRAY(struct function_time) functions; /* by label */
};

/* How well a frame tells a reader where the thread is.  The C library says nothing that a wait does not. */
enum { MERIT_NONE, MERIT_SOME, MERIT_WRAPPER, MERIT_LIBRARY, MERIT_OWN };

static int merit(struct query *query, frame_id frame, bool waiting)
{
	enum frame_class class = query_frame_class(query, frame);

	if (!waiting)
		return class == FRAME_CLASS_MARKER ? MERIT_NONE : MERIT_SOME;
	if (!frame_class_is_named_own(class))
		return class == FRAME_CLASS_UNNAMED ? MERIT_SOME : MERIT_NONE;
	if (cue_only_waits(query_cue(query, frame)))
		return MERIT_WRAPPER;
	return class == FRAME_CLASS_LIBRARY ? MERIT_LIBRARY : MERIT_OWN;
}

/* The index of the key frame to name, among those from `first` on with `least_us`; their count if none. */
static size_t choose_frame(struct spot_search *search, size_t first, int64_t least_us, bool waiting)
{
	const struct path_step *steps = search->frames.steps.items;
	size_t count = search->frames.steps.count, chosen = count;
	int best = MERIT_NONE;

	for (size_t i = first; i < count; i++) {
		const struct path_step *step = &steps[i];
		int worth = merit(search->query, step->frame, waiting);

		/* A single wrapper is often named for what it waits on, which layers of them are not. */
		if (worth == MERIT_WRAPPER && i == search->frames.own && i + 1 < count &&
		    query_frame_class(search->query, step->frame) == FRAME_CLASS_OWN)
			worth = MAX(worth, merit(search->query, steps[i + 1].frame, waiting));
		/* What a script calls is seldom its author's code. */
		if (first > search->frames.own && search->frames.hides_runtime &&
		    !frame_class_is_script(query_profile(search->query), step->frame))
			worth = MIN(worth, MERIT_LIBRARY);
		/* Among the many small functions of a runtime, a third of a few samples may be chance. */
		int64_t factor = query_frame_class(search->query, step->frame) == FRAME_CLASS_SYSTEM ? 2 : 1;

		if (worth > best && search->functions.items[step->label].us >= factor * least_us) {
			best = worth;
			chosen = i;
		}
	}
	return chosen;
}

static void add_total(struct spot_search *search, const struct total *total)
{
	array_each(step, &search->frames.steps) {
		struct function_time *function = memo_at(&search->functions, step->label);

		function->us += function->latest == total ? 0 : total->us;
		function->latest = total;
	}
}

static bool is_waiting(struct query *query, activity_id activity)
{
	return query_class(query, activity) != CLASS_RUNNING &&
	       query_class(query, activity) != CLASS_CPU_WAIT;
}

/* Counts the functions of the stacks that have `within`, or of all if that is 0.  Returns their time. */
static int64_t count_functions(struct spot_search *search, const struct total *totals, size_t count,
			       label_id within)
{
	int64_t us = 0;

	search->functions.count = 0;
	for (const struct total *total = totals; total < totals + count; total++) {
		bool wanted = !within;

		key_frames_find(&search->frames, search->query, total->thread, total->activity);
		array_each(step, &search->frames.steps)
			wanted |= step->label == within;
		if (wanted) {
			add_total(search, total);
			us += total->us;
		}
	}
	return us;
}

/* Each stack votes for its innermost function with enough time. */
static struct hot_spot elect_function(struct spot_search *search, const struct total *totals, size_t count)
{
	int64_t least_us = count_functions(search, totals, count, 0) / HOT_ONE_IN, most_us = 0;
	struct hot_spot spot = { totals->thread, totals->activity };
	ARRAY(struct function_time) votes = { 0 }; /* `latest` is the heaviest here */

	for (const struct total *total = totals; total < totals + count; total++) {
		key_frames_find(&search->frames, search->query, total->thread, total->activity);

		bool waiting = is_waiting(search->query, total->activity);
		size_t at = choose_frame(search, search->frames.own, least_us, waiting);

		if (at == search->frames.steps.count)
			at = choose_frame(search, search->frames.own, 0, waiting);

		label_id label = at < search->frames.steps.count ? search->frames.steps.items[at].label : 0;
		struct function_time *vote = memo_at(&votes, label);

		if (!vote->latest || total->us > vote->latest->us)
			vote->latest = total;
		vote->us += total->us;
		if (vote->us > most_us) {
			most_us = vote->us;
			spot = (struct hot_spot){ vote->latest->thread, vote->latest->activity, label };
		}
	}
	array_deinit(&votes);
	return spot;
}

/* A helper's name says little, so more callers follow it, up to the thread's loop. */
static void find_callers(struct spot_search *search, struct hot_spot *spot)
{
	size_t at = 0, most = HOT_SPOT_CALLERS - is_waiting(search->query, spot->activity);

	key_frames_find(&search->frames, search->query, spot->thread, spot->activity);

	const struct path_step *steps = search->frames.steps.items;
	size_t count = search->frames.steps.count;

	for (size_t i = 0; i < count; i++)
		at = steps[i].label == spot->function ? i : at;
	for (size_t found = 0; found < most; found++) {
		label_id callee = steps[at].label;

		do
			at = choose_frame(search, at + 1, spot->us / 2 + 1, true);
		while (at < count && steps[at].label == callee);
		if (at == count ||
		    !frame_class_is_named_own(query_frame_class(search->query, steps[at].frame)))
			return;

		bool is_loop = at + 1 == count || query_cue(search->query, steps[at].frame) == CUE_LOOP;

		if (!found || !is_loop)
			spot->callers[found] = steps[at].label;
		if (is_loop)
			return;
	}
}

struct hot_spot hot_spot_find(struct query *query, const struct total *totals, size_t count)
{
	struct spot_search search = { query };
	struct hot_spot spot = elect_function(&search, totals, count);

	if (spot.function) {
		spot.us = count_functions(&search, totals, count, spot.function);
		find_callers(&search, &spot);
	}
	array_deinit(&search.functions);
	array_deinit(&search.frames.steps);
	return spot;
}
