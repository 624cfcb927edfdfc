/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "analysis/query.h"

#include <string.h>

#include "base/text.h"
#include "analysis/label.h"
#include "profile/memo.h"

/* What the filters make of a frame, a stack or a path: the bits of a path are those of its parts. */
enum { VERDICT_KNOWN = 1 << 0, VERDICT_FOCUSED = 1 << 1, VERDICT_IGNORED = 1 << 2 };

/* The memos are indexed by the profile's ids, and filled in on first use. */

struct frame_memo {
	label_id label;
	uint8_t verdict;
	bool in_scope;
};

struct activity_memo {
	label_id wait, resource, culprit;
	label_id awaited_plus_one;
	uint8_t verdict;
	uint8_t tone_plus_one;
};

struct thread_memo {
	uint32_t first_root, root_count;
	uint8_t verdict;
};

struct lens {
	const struct profile *profile;
	struct lens_options options;
	struct strings labels;
	ARRAY(label_id) strings;
	ARRAY(struct frame_memo) frames;
	ARRAY(uint8_t) stack_verdicts;
	ARRAY(struct activity_memo) activities;
	ARRAY(struct thread_memo) threads;
	ARRAY(label_id) roots;
	ARRAY(stack_id) unjudged;
	struct path path;
};

struct lens *lens_create(const struct profile *profile, const struct lens_options *options)
{
	struct lens *lens = xcalloc(1, sizeof(*lens));

	lens->profile = profile;
	lens->options = *options;
	lens->options.waits |= options->blame;
	strings_init(&lens->labels);
	return lens;
}

void lens_destroy(struct lens *lens)
{
	if (!lens)
		return;
	array_deinit(&lens->path.steps);
	array_deinit(&lens->unjudged);
	array_deinit(&lens->roots);
	array_deinit(&lens->threads);
	array_deinit(&lens->activities);
	array_deinit(&lens->stack_verdicts);
	array_deinit(&lens->frames);
	array_deinit(&lens->strings);
	strings_deinit(&lens->labels);
	free(lens);
}

const struct profile *lens_profile(const struct lens *lens)
{
	return lens->profile;
}

const struct lens_options *lens_options(const struct lens *lens)
{
	return &lens->options;
}

label_id lens_label(struct lens *lens, const char *text)
{
	return strings_intern(&lens->labels, text);
}

const char *lens_text(const struct lens *lens, label_id label)
{
	return strings_text(&lens->labels, label);
}

/* Frees the text. */
static label_id take_label(struct lens *lens, char *text)
{
	text_make_safe(text);
	for (char *at = text; (at = strchr(at, ';'));)
		*at = ':';
	/* In a folded file they would run into the space before the value. */
	for (char *end = strchr(text, '\0'); end > text && end[-1] == ' '; end--)
		end[-1] = end > text + 1 ? '\0' : '?';

	label_id label = lens_label(lens, text);

	free(text);
	return label;
}

label_id lens_string_label(struct lens *lens, string_id string)
{
	label_id *label = memo_at(&lens->strings, string);

	if (!*label)
		*label = take_label(lens, xstrdup(profile_string(lens->profile, string)));
	return *label;
}

static uint8_t judge_text(const struct lens *lens, const char *text)
{
	return VERDICT_KNOWN | (glob_list_matches(&lens->options.focus, text) ? VERDICT_FOCUSED : 0) |
	       (glob_list_matches(&lens->options.ignore, text) ? VERDICT_IGNORED : 0);
}

static uint8_t judge_label(const struct lens *lens, label_id label)
{
	return label ? judge_text(lens, lens_text(lens, label)) : VERDICT_KNOWN;
}

static bool scope_matches(const struct lens *lens, const struct frame *frame)
{
	const struct profile *profile = lens->profile;
	const glob_list *scope = &lens->options.scope;

	return glob_list_matches_path(scope, profile_string(profile, frame->file)) ||
	       glob_list_matches_path(scope,
				      profile_string(profile, profile_module(profile, frame->module)->path));
}

bool lens_scope_matches(struct lens *lens)
{
	table_each(const struct frame, frame, &lens->profile->frames)
		if (scope_matches(lens, frame))
			return true;
	return false;
}

/* Markers say what is not known, so no scope hides them, but a gap would take the self time. */
static bool in_scope(const struct lens *lens, const struct frame *frame)
{
	if (!lens->options.scope.count)
		return true;
	if (frame->flags & FRAME_MARKER)
		return strcmp(profile_string(lens->profile, frame->function), MARKER_GAP) != 0;
	return scope_matches(lens, frame);
}

static void learn_frame(struct lens *lens, frame_id id, struct frame_memo *memo)
{
	const struct frame *frame = profile_frame(lens->profile, id);

	memo->label = take_label(lens, label_of_frame(lens->profile, id, lens->options.lines));
	memo->verdict = judge_label(lens, memo->label) |
			judge_text(lens, profile_string(lens->profile, frame->function));
	memo->in_scope = in_scope(lens, frame);
}

static inline const struct frame_memo *recall_frame(struct lens *lens, frame_id id)
{
	struct frame_memo *memo = memo_at(&lens->frames, id);

	if (!memo->verdict)
		learn_frame(lens, id, memo);
	return memo;
}

label_id lens_frame_label(struct lens *lens, frame_id frame)
{
	return recall_frame(lens, frame)->label;
}

static const struct activity_memo *recall_activity(struct lens *lens, activity_id id)
{
	struct activity_memo *memo = memo_at(&lens->activities, id);

	if (memo->verdict)
		return memo;

	const struct activity *activity = profile_activity(lens->profile, id);
	const char *wait = label_of_wait(lens->profile, id);

	if (wait)
		memo->wait = take_label(lens, xasprintf("[wait:%s]", wait));
	if (lens->options.waits && activity->resource)
		memo->resource = take_label(
			lens, xasprintf("[on:%s]", profile_string(lens->profile, activity->resource)));
	if (lens->options.blame && activity->behind)
		memo->culprit = take_label(
			lens, label_of_culprit(lens->profile, activity->behind, lens->options.group));
	memo->verdict = judge_label(lens, memo->wait) | judge_label(lens, memo->resource);
	return memo;
}

label_id lens_wait_label(struct lens *lens, activity_id activity)
{
	return recall_activity(lens, activity)->wait;
}

enum tone lens_tone(struct lens *lens, activity_id activity)
{
	struct activity_memo *memo = memo_at(&lens->activities, activity);

	if (!memo->tone_plus_one)
		memo->tone_plus_one = (uint8_t)(tone_of(lens->profile, activity) + 1);
	return memo->tone_plus_one - 1;
}

static label_id find_awaited(struct lens *lens, activity_id id)
{
	const struct profile *profile = lens->profile;
	const struct activity *activity = profile_activity(profile, id);
	bool vague =
		!activity->resource || text_glob("any of *", profile_string(profile, activity->resource));
	string_id lock = vague && lens_tone(lens, id) == TONE_LOCK ? tone_polled_lock(profile, activity) : 0;

	if (lock)
		return take_label(lens, xasprintf("lock (%s)", profile_string(profile, lock)));
	return lens_string_label(lens, activity->resource);
}

label_id lens_awaited(struct lens *lens, activity_id activity)
{
	struct activity_memo *memo = memo_at(&lens->activities, activity);

	if (!memo->awaited_plus_one)
		memo->awaited_plus_one = find_awaited(lens, activity) + 1;
	return memo->awaited_plus_one - 1;
}

static void add_root(void *context, char *text)
{
	struct lens *lens = context;

	/* A folded line that began so would be taken for a comment. */
	if (text[0] == '#')
		text[0] = '?';
	array_push(&lens->roots, take_label(lens, text));
}

static bool thread_wanted(struct lens *lens, thread_id id)
{
	const glob_list *globs = &lens->options.threads;
	string_id name = profile_thread(lens->profile, id)->name;

	return !globs->count || glob_list_matches(globs, profile_string(lens->profile, name)) ||
	       glob_list_matches(globs, lens_text(lens, lens_string_label(lens, name)));
}

static const struct thread_memo *recall_thread(struct lens *lens, thread_id id)
{
	struct thread_memo *memo = memo_at(&lens->threads, id);

	if (memo->verdict)
		return memo;
	memo->verdict = VERDICT_KNOWN | (thread_wanted(lens, id) ? 0 : VERDICT_IGNORED);
	memo->first_root = (uint32_t)lens->roots.count;
	label_each_root(lens->profile, id, lens->options.group, add_root, lens);
	memo->root_count = (uint32_t)lens->roots.count - memo->first_root;
	for (size_t i = memo->first_root; i < lens->roots.count; i++)
		memo->verdict |= judge_label(lens, lens->roots.items[i]);
	return memo;
}

static uint8_t judge_stack(struct lens *lens, stack_id id)
{
	for (; id && !*memo_at(&lens->stack_verdicts, id); id = profile_stack(lens->profile, id)->caller)
		array_push(&lens->unjudged, id);

	uint8_t verdict = id ? lens->stack_verdicts.items[id] : VERDICT_KNOWN;

	while (lens->unjudged.count > 0) {
		id = lens->unjudged.items[--lens->unjudged.count];
		verdict |= recall_frame(lens, profile_stack(lens->profile, id)->frame)->verdict;
		lens->stack_verdicts.items[id] = verdict;
	}
	return verdict;
}

bool lens_keeps(struct lens *lens, thread_id thread, activity_id id)
{
	const struct lens_options *options = &lens->options;
	const struct activity *activity = profile_activity(lens->profile, id);

	if (options->on_cpu != options->off_cpu && options->on_cpu != (activity->state == STATE_RUNNING))
		return false;
	if (options->no_idle && !lens->profile->statuses.items[thread].ran)
		return false;

	uint8_t verdict = recall_thread(lens, thread)->verdict;

	if (options->focus.count || options->ignore.count)
		verdict |= recall_activity(lens, id)->verdict | judge_stack(lens, activity->stack) |
			   judge_stack(lens, options->kernel ? activity->kernel_stack : 0);
	return !(verdict & VERDICT_IGNORED) && (!options->focus.count || verdict & VERDICT_FOCUSED);
}

int64_t lens_total_us(struct lens *lens)
{
	int64_t us = 0;

	table_each(const struct total, total, &lens->profile->totals)
		if (lens_keeps(lens, total->thread, total->activity))
			us += total->us;
	return us;
}

static inline void add_step(struct path *path, label_id label, enum step_kind kind, frame_id frame)
{
	if (label)
		array_push(&path->steps, (struct step){ label, kind, frame });
}

static void add_stack(struct lens *lens, stack_id id)
{
	struct path *path = &lens->path;
	size_t low = path->steps.count;

	while (id) {
		const struct stack *stack = profile_stack(lens->profile, id);
		const struct frame_memo *memo = recall_frame(lens, stack->frame);

		if (memo->in_scope)
			add_step(path, memo->label, STEP_FRAME, stack->frame);
		id = stack->caller;
	}
	for (size_t high = path->steps.count; low + 1 < high; low++, high--) {
		struct step outer = path->steps.items[high - 1];

		path->steps.items[high - 1] = path->steps.items[low];
		path->steps.items[low] = outer;
	}
}

static void add_activity(struct lens *lens, activity_id id)
{
	const struct activity *activity = profile_activity(lens->profile, id);

	add_stack(lens, activity->stack);
	if (lens->options.kernel)
		add_stack(lens, activity->kernel_stack);
	if (activity->state == STATE_RUNNING && !activity->resource)
		return;

	const struct activity_memo *memo = recall_activity(lens, id);

	add_step(&lens->path, memo->wait, STEP_WAIT, 0);
	add_step(&lens->path, memo->resource, STEP_RESOURCE, 0);
}

const struct path *lens_path(struct lens *lens, thread_id thread, activity_id activity)
{
	const struct thread_memo *memo = recall_thread(lens, thread);
	struct path *path = &lens->path;

	path->steps.count = 0;
	for (uint32_t i = 0; i < memo->root_count; i++)
		add_step(path, lens->roots.items[memo->first_root + i], STEP_GROUP, 0);
	path->group_count = path->steps.count;
	add_activity(lens, activity);
	/* Running time that --scope has left with no frame. */
	if (path->steps.count == (lens->options.scope.count ? path->group_count : 0))
		add_step(path, lens_label(lens, MARKER_OTHER), STEP_FRAME, 0);
	path->own_count = path->steps.count;
	while (lens->options.blame && profile_activity(lens->profile, activity)->behind) {
		add_step(path, recall_activity(lens, activity)->culprit, STEP_BEHIND, 0);
		activity = profile_activity(lens->profile, activity)->cause;
		add_activity(lens, activity);
	}
	return path;
}

const struct step *path_self(const struct path *path)
{
	for (size_t i = path->own_count; i-- > 0;)
		if (path->steps.items[i].kind == STEP_FRAME || path->steps.items[i].kind == STEP_GROUP)
			return &path->steps.items[i];
	return NULL;
}
