/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/query.h"

#include <string.h>

#include "analysis/label.h"
#include "analysis/script_name.h"
#include "base/text.h"
#include "profile/memo.h"

/* Which filters match a frame, a stack or a path.  A path's bits are the union of its parts' bits. */
enum { FILTER_KNOWN = 1 << 0, FILTER_FOCUSED = 1 << 1, FILTER_IGNORED = 1 << 2 };

/* The memos are indexed by the profile's ids, and filled in on first use. */

struct frame_memo {
	label_id label;
	uint8_t filter_bits;
	uint8_t class; /* an enum frame_class */
	uint8_t cue_plus_one;
	bool in_scope;
	bool of_runtime, of_script;
};

struct activity_memo {
	label_id wait, resource, blocker;
	label_id awaited_plus_one;
	uint8_t filter_bits;
	uint8_t class_plus_one;
};

struct thread_memo {
	uint32_t first_root, root_count;
	uint8_t filter_bits;
};

struct query {
	const struct profile *profile;
	struct query_options options;
	struct strings labels;
	ARRAY(label_id) strings;
	ARRAY(struct frame_memo) frames;
	ARRAY(uint8_t) stack_filter_bits;
	ARRAY(struct activity_memo) activities;
	ARRAY(struct thread_memo) threads;
	ARRAY(label_id) roots;
	ARRAY(stack_id) pending_stacks;
	struct path path;
};

struct query *query_create(const struct profile *profile, const struct query_options *options)
{
	struct query *query = xcalloc(1, sizeof(*query));

	query->profile = profile;
	query->options = *options;
	query->options.waits |= options->blame || options->wakers;
	if (options->for_people && !options->frames_chosen)
		query->options.frames = FRAMES_SCRIPT;
	strings_init(&query->labels);
	return query;
}

void query_destroy(struct query *query)
{
	if (!query)
		return;
	array_deinit(&query->path.steps);
	array_deinit(&query->pending_stacks);
	array_deinit(&query->roots);
	array_deinit(&query->threads);
	array_deinit(&query->activities);
	array_deinit(&query->stack_filter_bits);
	array_deinit(&query->frames);
	array_deinit(&query->strings);
	strings_deinit(&query->labels);
	free(query);
}

const struct profile *query_profile(const struct query *query)
{
	return query->profile;
}

const struct query_options *query_options(const struct query *query)
{
	return &query->options;
}

label_id query_label(struct query *query, const char *text)
{
	return strings_intern(&query->labels, text);
}

const char *query_text(const struct query *query, label_id label)
{
	return strings_text(&query->labels, label);
}

/* Makes the text safe, interns it, and frees it. */
static label_id take_label(struct query *query, char *text)
{
	text_make_safe(text);
	for (char *at = text; (at = strchr(at, ';'));)
		*at = ':';
	/* In a folded file, trailing spaces would merge with the space before the value. */
	for (char *end = strchr(text, '\0'); end > text && end[-1] == ' '; end--)
		end[-1] = end > text + 1 ? '\0' : '?';

	label_id label = query_label(query, text);

	free(text);
	return label;
}

label_id query_string_label(struct query *query, string_id string)
{
	label_id *label = memo_at(&query->strings, string);

	if (!*label)
		*label = take_label(query, xstrdup(profile_string(query->profile, string)));
	return *label;
}

static uint8_t filter_text(const struct query *query, const char *text)
{
	return FILTER_KNOWN | (glob_list_matches(&query->options.focus, text) ? FILTER_FOCUSED : 0) |
	       (glob_list_matches(&query->options.ignore, text) ? FILTER_IGNORED : 0);
}

static uint8_t filter_label(const struct query *query, label_id label)
{
	return label ? filter_text(query, query_text(query, label)) : FILTER_KNOWN;
}

static bool scope_matches(const struct query *query, const struct frame *frame)
{
	const struct profile *profile = query->profile;
	const glob_list *scope = &query->options.scope;

	return glob_list_matches_path(scope, profile_string(profile, frame->file)) ||
	       glob_list_matches_path(scope,
				      profile_string(profile, profile_module(profile, frame->module)->path));
}

bool query_scope_matches(struct query *query)
{
	table_each(const struct frame, frame, &query->profile->frames)
		if (scope_matches(query, frame))
			return true;
	return false;
}

/* --scope keeps markers, which say that frames are missing, except [gap], which would get the self time. */
static bool in_scope(const struct query *query, const struct frame *frame)
{
	if (!query->options.scope.count)
		return true;
	if (frame->flags & FRAME_MARKER)
		return strcmp(profile_string(query->profile, frame->function), MARKER_GAP) != 0;
	return scope_matches(query, frame);
}

static void fill_frame_memo(struct query *query, frame_id id, struct frame_memo *memo)
{
	const struct frame *frame = profile_frame(query->profile, id);

	memo->label = take_label(query, label_of_frame(query->profile, id, query->options.lines));
	memo->filter_bits = filter_label(query, memo->label) |
			    filter_text(query, profile_string(query->profile, frame->function));
	memo->in_scope = in_scope(query, frame) &&
			 !(query->options.frames == FRAMES_NATIVE && frame->flags & FRAME_SCRIPT);
	memo->of_runtime = frame->flags & FRAME_RUNTIME;
	memo->of_script = !memo->of_runtime && frame_class_is_script(query->profile, id);
}

static inline const struct frame_memo *memo_of_frame(struct query *query, frame_id id)
{
	struct frame_memo *memo = memo_at(&query->frames, id);

	if (!memo->filter_bits)
		fill_frame_memo(query, id, memo);
	return memo;
}

label_id query_frame_label(struct query *query, frame_id frame)
{
	return memo_of_frame(query, frame)->label;
}

enum frame_class query_frame_class(struct query *query, frame_id frame)
{
	struct frame_memo *memo = memo_at(&query->frames, frame);

	if (!memo->class)
		memo->class = (uint8_t)frame_class_of(query->profile, frame);
	return memo->class;
}

enum name_cue query_cue(struct query *query, frame_id frame)
{
	const struct profile *profile = query->profile;
	uint8_t *known = &memo_at(&query->frames, frame)->cue_plus_one;

	if (!*known) {
		const char *function = profile_string(profile, profile_frame(profile, frame)->function);
		enum name_cue cue = frame_class_is_script(profile, frame) ?
					    cue_of(script_name_parse(function).function) :
					    cue_of(function);

		*known = (uint8_t)(cue + 1);
	}
	return *known - 1;
}

static bool shows_blocker(const struct query *query, const struct activity *activity)
{
	return activity->blocker && (query->options.blame || (query->options.wakers && activity->wake));
}

static const struct activity_memo *memo_of_activity(struct query *query, activity_id id)
{
	struct activity_memo *memo = memo_at(&query->activities, id);

	if (memo->filter_bits)
		return memo;

	const struct activity *activity = profile_activity(query->profile, id);
	const char *wait = label_of_wait(query->profile, id);

	if (wait)
		memo->wait = take_label(query, xasprintf("[wait:%s]", wait));
	if (query->options.waits && activity->resource.label)
		memo->resource = take_label(
			query,
			xasprintf("[on:%s]", profile_string(query->profile, activity->resource.label)));
	if (shows_blocker(query, activity))
		memo->blocker =
			take_label(query, label_of_blocker(query->profile, activity->blocker, &query->options,
							   query->options.mark_guesses &&
								   activity->link == LINK_INFERRED));
	memo->filter_bits = filter_label(query, memo->wait) | filter_label(query, memo->resource);
	return memo;
}

label_id query_wait_label(struct query *query, activity_id activity)
{
	return memo_of_activity(query, activity)->wait;
}

enum activity_class query_class(struct query *query, activity_id activity)
{
	uint8_t *known = &memo_at(&query->activities, activity)->class_plus_one;

	if (!*known)
		*known = (uint8_t)(classify_activity(query->profile,
						     profile_activity(query->profile, activity)) +
				   1);
	return *known - 1;
}

static label_id find_awaited(struct query *query, activity_id id)
{
	const struct profile *profile = query->profile;
	const struct activity *activity = profile_activity(profile, id);
	string_id lock = classify_built_lock(profile, activity);

	if (lock)
		return take_label(query, xasprintf("lock (%s)", profile_string(profile, lock)));
	return query_string_label(query, activity->resource.label);
}

label_id query_awaited(struct query *query, activity_id activity)
{
	struct activity_memo *memo = memo_at(&query->activities, activity);

	if (!memo->awaited_plus_one)
		memo->awaited_plus_one = find_awaited(query, activity) + 1;
	return memo->awaited_plus_one - 1;
}

static bool name_wanted(struct query *query, string_id name)
{
	return glob_list_matches(&query->options.threads, profile_string(query->profile, name)) ||
	       glob_list_matches(&query->options.threads, query_string_text(query, name));
}

static bool thread_wanted(struct query *query, thread_id id)
{
	const glob_list *globs = &query->options.threads;
	const struct thread *thread = profile_thread(query->profile, id);

	return !globs->count || name_wanted(query, thread->name) ||
	       (thread->runtime_name && name_wanted(query, thread->runtime_name));
}

string_id query_thread_name(const struct query *query, thread_id thread)
{
	return label_thread_name(profile_thread(query->profile, thread), &query->options);
}

static const struct thread_memo *memo_of_thread(struct query *query, thread_id id)
{
	struct thread_memo *memo = memo_at(&query->threads, id);
	label_texts texts = { 0 };

	if (memo->filter_bits)
		return memo;
	memo->filter_bits = FILTER_KNOWN | (thread_wanted(query, id) ? 0 : FILTER_IGNORED);
	memo->first_root = (uint32_t)query->roots.count;
	label_list_roots(query->profile, id, &query->options, &texts);
	memo->root_count = (uint32_t)texts.count;
	array_each(text, &texts) {
		/* A folded line that began with '#' would be read as a comment. */
		if (**text == '#')
			**text = '?';
		array_push(&query->roots, take_label(query, *text));
		memo->filter_bits |= filter_label(query, *array_last(&query->roots));
	}
	array_deinit(&texts);
	return memo;
}

static uint8_t filter_stack(struct query *query, stack_id id)
{
	for (; id && !*memo_at(&query->stack_filter_bits, id); id = profile_stack(query->profile, id)->caller)
		array_push(&query->pending_stacks, id);

	uint8_t filter_bits = id ? query->stack_filter_bits.items[id] : FILTER_KNOWN;

	while (query->pending_stacks.count > 0) {
		id = query->pending_stacks.items[--query->pending_stacks.count];
		filter_bits |= memo_of_frame(query, profile_stack(query->profile, id)->frame)->filter_bits;
		query->stack_filter_bits.items[id] = filter_bits;
	}
	return filter_bits;
}

bool query_keeps(struct query *query, thread_id thread, activity_id id)
{
	const struct query_options *options = &query->options;
	const struct activity *activity = profile_activity(query->profile, id);

	if (options->on_cpu != options->off_cpu && options->on_cpu != (activity->state == STATE_RUNNING))
		return false;
	if (options->no_idle && !query->profile->statuses.items[thread].ran)
		return false;

	uint8_t filter_bits = memo_of_thread(query, thread)->filter_bits;

	if (options->focus.count || options->ignore.count)
		filter_bits |= memo_of_activity(query, id)->filter_bits |
			       filter_stack(query, activity->stack) |
			       filter_stack(query, options->kernel ? activity->kernel_stack : 0);
	return !(filter_bits & FILTER_IGNORED) && (!options->focus.count || filter_bits & FILTER_FOCUSED);
}

int64_t query_total_us(struct query *query)
{
	int64_t us = 0;

	table_each(const struct total, total, &query->profile->totals)
		if (query_keeps(query, total->thread, total->activity))
			us += total->us;
	return us;
}

static inline void add_step(struct path *path, label_id label, enum path_step_kind kind, frame_id frame)
{
	if (label)
		array_push(&path->steps, (struct path_step){ label, kind, frame });
}

/* Removes the runtime's own frames from the steps from `first` on. */
static void drop_runtime_frames(struct query *query, size_t first)
{
	struct path *path = &query->path;
	size_t kept = first;

	for (size_t i = first; i < path->steps.count; i++)
		if (!memo_of_frame(query, path->steps.items[i].frame)->of_runtime)
			path->steps.items[kept++] = path->steps.items[i];
	path->steps.count = kept;
}

static void add_stack(struct query *query, stack_id id)
{
	struct path *path = &query->path;
	size_t low = path->steps.count, after_script = SIZE_MAX;

	while (id) {
		const struct stack *stack = profile_stack(query->profile, id);
		const struct frame_memo *memo = memo_of_frame(query, stack->frame);

		if (memo->of_script && query->options.frames == FRAMES_SCRIPT) {
			if (after_script != SIZE_MAX)
				drop_runtime_frames(query, after_script);
			after_script = path->steps.count;
		}
		if (memo->in_scope)
			add_step(path, memo->label, PATH_FRAME, stack->frame);
		id = stack->caller;
	}
	for (size_t high = path->steps.count; low + 1 < high; low++, high--) {
		struct path_step outer = path->steps.items[high - 1];

		path->steps.items[high - 1] = path->steps.items[low];
		path->steps.items[low] = outer;
	}
}

static void add_activity(struct query *query, activity_id id)
{
	const struct activity *activity = profile_activity(query->profile, id);

	add_stack(query, activity->stack);
	if (query->options.kernel)
		add_stack(query, activity->kernel_stack);
	if (activity->state == STATE_RUNNING && !activity->resource.label)
		return;

	const struct activity_memo *memo = memo_of_activity(query, id);

	add_step(&query->path, memo->wait, PATH_WAIT, 0);
	add_step(&query->path, memo->resource, PATH_RESOURCE, 0);
}

const struct path *query_path(struct query *query, thread_id thread, activity_id activity)
{
	const struct thread_memo *memo = memo_of_thread(query, thread);
	struct path *path = &query->path;

	path->steps.count = 0;
	for (uint32_t i = 0; i < memo->root_count; i++)
		add_step(path, query->roots.items[memo->first_root + i], PATH_GROUP, 0);
	path->group_count = path->steps.count;
	add_activity(query, activity);
	/* A path needs a step to carry its time, and --scope may have removed every frame. */
	if (path->steps.count == (query->options.scope.count ? path->group_count : 0))
		add_step(path, query_label(query, MARKER_OTHER), PATH_FRAME, 0);
	path->own_count = path->steps.count;
	while (shows_blocker(query, profile_activity(query->profile, activity))) {
		const struct activity *wait = profile_activity(query->profile, activity);

		add_step(path, memo_of_activity(query, activity)->blocker, PATH_BLOCKER, 0);
		activity = query->options.blame ? wait->cause : wait->wake;
		add_activity(query, activity);
	}
	return path;
}

const struct path_step *path_self(const struct path *path)
{
	for (size_t i = path->own_count; i-- > 0;)
		if (path->steps.items[i].kind == PATH_FRAME || path->steps.items[i].kind == PATH_GROUP)
			return &path->steps.items[i];
	return NULL;
}
