/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/paths.h"

#include "analysis/startup.h"
#include "base/alloc.h"
#include "profile/memo.h"

/* When the cache holds more tokens than this, it is emptied, and refills on demand. */
enum { MAX_TOKENS = 16 << 20 };

/* One step of a cached path: its index in `steps` times two, plus one if PATHS_TRIMMED keeps the step. */
typedef uint32_t token;

/* The tokens of a thread's part of a path (its groups), or of an activity's part (all the rest). */
struct token_range {
	uint32_t first, own_count, count;
	bool known;
};

struct paths {
	struct query *plain, *with_lines;
	ARRAY(struct path_step) steps[2];   /* [0] without line numbers, [1] with them */
	ARRAY(uint32_t) by_frame, by_label; /* by frame or label id: the index in `steps` plus one, or 0 */
	ARRAY(token) tokens;
	ARRAY(struct token_range) threads, activities;
	struct path path;
};

struct paths *paths_create(struct query *plain, struct query *with_lines)
{
	struct paths *paths = xcalloc(1, sizeof(*paths));

	paths->plain = plain;
	paths->with_lines = with_lines;
	return paths;
}

void paths_destroy(struct paths *paths)
{
	if (!paths)
		return;
	array_deinit(&paths->path.steps);
	array_deinit(&paths->activities);
	array_deinit(&paths->threads);
	array_deinit(&paths->tokens);
	array_deinit(&paths->by_label);
	array_deinit(&paths->by_frame);
	array_deinit(&paths->steps[1]);
	array_deinit(&paths->steps[0]);
	free(paths);
}

bool paths_is_system_frame(struct paths *paths, frame_id frame)
{
	enum frame_class class = frame ? query_frame_class(paths->plain, frame) : FRAME_CLASS_OWN;

	return class == FRAME_CLASS_SYSTEM || class == FRAME_CLASS_STARTUP;
}

static token token_of(struct paths *paths, struct path_step step, bool kept)
{
	uint32_t *index =
		step.frame ? memo_at(&paths->by_frame, step.frame) : memo_at(&paths->by_label, step.label);

	if (!*index) {
		array_push(&paths->steps[0], step);
		if (step.frame)
			step.label = query_import_label(paths->plain, paths->with_lines,
							query_frame_label(paths->with_lines, step.frame));
		array_push(&paths->steps[1], step);
		*index = (uint32_t)paths->steps[0].count;
	}
	return (*index - 1) << 1 | kept;
}

static bool is_user_frame(const struct paths *paths, const struct path_step *step)
{
	return step->frame &&
	       !(profile_frame(query_profile(paths->plain), step->frame)->flags & FRAME_KERNEL);
}

/* Adds the tokens of one thread's stack.  A stack that has only system frames is not trimmed. */
static void add_tokens(struct paths *paths, const struct path_step *start, const struct path_step *end)
{
	const struct path_step *outer = start, *inner = end;

	while (outer < end && !is_user_frame(paths, outer))
		outer++;
	while (inner > outer && !is_user_frame(paths, inner - 1))
		inner--;

	const struct path_step *first = outer + startup_count(paths->plain, outer, (size_t)(inner - outer));
	const struct path_step *last = inner;

	while (last > first && paths_is_system_frame(paths, last[-1].frame))
		last--;
	for (const struct path_step *step = start; step < end; step++) {
		bool kept = first == last || step < outer || step >= inner || (step >= first && step <= last);

		array_push(&paths->tokens, token_of(paths, *step, kept));
	}
}

static struct token_range add_range(struct paths *paths, const struct path_step *start, size_t own_count,
				    size_t count)
{
	struct token_range range = { (uint32_t)paths->tokens.count, (uint32_t)own_count, (uint32_t)count,
				     true };

	for (const struct path_step *step = start, *end = start + count; start < end; start = step) {
		while (++step < end && step->kind != PATH_BLOCKER)
			;
		add_tokens(paths, start, step);
	}
	return range;
}

static void cache_path(struct paths *paths, thread_id thread, activity_id activity)
{
	const struct path *path = query_path(paths->plain, thread, activity);
	size_t groups = path->group_count;

	if (paths->tokens.count > MAX_TOKENS)
		paths->tokens.count = paths->threads.count = paths->activities.count = 0;
	if (!memo_at(&paths->threads, thread)->known)
		paths->threads.items[thread] = add_range(paths, path->steps.items, groups, groups);
	if (!memo_at(&paths->activities, activity)->known)
		paths->activities.items[activity] =
			add_range(paths, path->steps.items + groups, path->own_count - groups,
				  path->steps.count - groups);
}

/* Appends the steps of some tokens to the path, and returns its new length. */
static size_t append(struct paths *paths, uint32_t first, uint32_t count, unsigned flags)
{
	const struct path_step *steps = paths->steps[!!(flags & PATHS_LINES)].items;
	const token *tokens = paths->tokens.items;
	struct path_step *next = paths->path.steps.items + paths->path.steps.count;
	token whole = !(flags & PATHS_TRIMMED);

	for (uint32_t i = first; i < first + count; i++) {
		*next = steps[tokens[i] >> 1];
		next += (tokens[i] | whole) & 1;
	}
	return paths->path.steps.count = (size_t)(next - paths->path.steps.items);
}

const struct path *paths_get(struct paths *paths, thread_id thread, activity_id activity, unsigned flags)
{
	struct path *path = &paths->path;

	if (!memo_at(&paths->threads, thread)->known || !memo_at(&paths->activities, activity)->known)
		cache_path(paths, thread, activity);

	struct token_range groups = paths->threads.items[thread], frames = paths->activities.items[activity];

	path->steps.count = 0;
	array_reserve(&path->steps, (size_t)groups.count + frames.count);
	path->group_count = append(paths, groups.first, groups.count, flags);
	path->own_count = append(paths, frames.first, frames.own_count, flags);
	append(paths, frames.first + frames.own_count, frames.count - frames.own_count, flags);
	return path;
}
