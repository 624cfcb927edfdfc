/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/key_frames.h"

static uint32_t flags_of(struct query *query, const struct path_step *step)
{
	return profile_frame(query_profile(query), step->frame)->flags;
}

/* Beside a script's functions, those of its runtime tell a reader little. */
static bool hides_runtime(struct query *query, const struct path *path)
{
	for (size_t i = 0; query_options(query)->frames == FRAMES_SCRIPT && i < path->own_count; i++)
		if (flags_of(query, &path->steps.items[i]) & FRAME_SCRIPT)
			return true;
	return false;
}

static bool is_shown(const struct key_frames *frames, struct query *query, const struct path_step *step)
{
	return step->kind == PATH_FRAME && !(frames->hides_runtime && flags_of(query, step) & FRAME_RUNTIME);
}

/* Appends the path's frames from before `end` outwards.  `unwanted` is a mask of frame classes to skip. */
static void append_callers(struct key_frames *frames, struct query *query, const struct path *path,
			   size_t end, unsigned unwanted)
{
	while (end-- > path->group_count) {
		const struct path_step *step = &path->steps.items[end];

		if (is_shown(frames, query, step) &&
		    !(unwanted & 1U << query_frame_class(query, step->frame)))
			array_push(&frames->steps, *step);
	}
}

/*
 * Appends the system function that the program called, from step `first`, and after it any markers such as
 * [gap] that lie between the two.
 */
static void append_callee(struct key_frames *frames, struct query *query, const struct path *path,
			  size_t first)
{
	for (size_t i = first; i < path->own_count && path->steps.items[i].kind == PATH_FRAME; i++) {
		if (!is_shown(frames, query, &path->steps.items[i]) &&
		    !frame_class_is_builtin(query_profile(query), path->steps.items[i].frame))
			continue;
		array_push(&frames->steps, path->steps.items[i]);
		if (query_frame_class(query, path->steps.items[i].frame) != FRAME_CLASS_MARKER)
			break;
	}
	if (frames->steps.count > 1) {
		struct path_step marker = frames->steps.items[0];

		frames->steps.items[0] = *array_last(&frames->steps);
		*array_last(&frames->steps) = marker;
	}
}

/* The index after the program's innermost frame, or 0 if it has none. */
static size_t find_own_end(struct query *query, const struct path *path)
{
	for (size_t end = path->own_count; end > path->group_count; end--) {
		const struct path_step *step = &path->steps.items[end - 1];

		if (step->kind == PATH_FRAME && frame_class_is_own(query_frame_class(query, step->frame)))
			return end;
	}
	return 0;
}

/* The native frames that lead to a script are the same for all of its work. */
static void drop_script_callers(struct key_frames *frames, struct query *query)
{
	for (size_t end = frames->steps.count; end > 0; end--) {
		if (profile_frame(query_profile(query), frames->steps.items[end - 1].frame)->flags &
		    FRAME_SCRIPT) {
			frames->steps.count = end;
			return;
		}
	}
}

void key_frames_find(struct key_frames *frames, struct query *query, thread_id thread, activity_id activity)
{
	const struct path *path = query_path(query, thread, activity);
	/* With --scope, the user has already chosen the frames. */
	size_t end = query_options(query)->scope.count ? 0 : find_own_end(query, path);

	frames->steps.count = frames->own = 0;
	frames->hides_runtime = hides_runtime(query, path);
	if (end) {
		append_callee(frames, query, path, end);
		frames->own = frames->steps.count;
		append_callers(frames, query, path, end,
			       1U << FRAME_CLASS_STARTUP | 1U << FRAME_CLASS_SYSTEM);
		return;
	}
	append_callers(frames, query, path, path->own_count, 1U << FRAME_CLASS_STARTUP);
	drop_script_callers(frames, query);
	if (!frames->steps.count)
		append_callers(frames, query, path, path->own_count, 0);
	/* In another tool's folded file, what was read as a thread's name may be the only function. */
	if (!frames->steps.count && path->group_count && !profile_thread(query_profile(query), thread)->pid)
		array_push(&frames->steps, path->steps.items[path->group_count - 1]);
}
