/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/report/phrase.h"

#include <string.h>

enum {
	NAME_WIDTH = 60,	/* of a function in a stack, or of a group in a sentence */
	MOST_SHOWN_FRAMES = 48, /* more than any wrapped stack has room for */
	MOST_NAMELESS_FRAMES = 3,
};

static const char *short_label(struct printer *printer, label_id label)
{
	return printer_shorten(printer, query_text(printer->query, label), NAME_WIDTH, TEXT_CUT_MIDDLE);
}

const char *phrase_thread(struct printer *printer, thread_id id)
{
	const struct thread *thread = profile_thread(printer->profile, id);
	const char *name = group_is_by_command(query_options(printer->query)->group) ?
				   short_label(printer, breakdown_group(&printer->breakdown, id)) :
				   query_string_text(printer->query, thread->name);

	if (!thread->tid || thread->flags & THREAD_MANY)
		return name;
	return printer_format(printer, "%s (thread %u)", name, thread->tid);
}

/* A group or a pool that has nearly all the time is named alone. */
const char *phrase_who(struct printer *printer, const struct rowset *rowset)
{
	const struct breakdown *breakdown = &printer->breakdown;
	AUTO_ROWSETS groups = rowset_split(breakdown, rowset, by_group);
	AUTO_ROWSETS pools = rowset_split(breakdown, rowset, by_pool);
	int64_t nearly_all_us = rowset->us - rowset->us / MENTION_ONE_IN;
	bool one_group = groups.items[0].us >= nearly_all_us;
	const struct rowset *most = one_group ? groups.items : pools.items;
	const char *name = short_label(printer, one_group ? most->heaviest->thread_time->group :
							    most->heaviest->thread_time->pool);
	size_t threads = rowset_threads(breakdown, most->us >= nearly_all_us ? most : rowset);

	if (breakdown->task_noun && rowset_mean_count(breakdown, rowset) > 1)
		return printer_count(printer, rowset_mean_count(breakdown, rowset), breakdown->task_noun);
	if (threads == 1 || (one_group && breakdown->task_noun))
		return name;
	if (most->us >= nearly_all_us)
		return printer_format(printer, "%s x %s", text_count((int64_t)threads).text, name);
	if (pools.count == 2 && threads == 2 && text_width(name) < NAME_WIDTH / 2)
		return printer_format(printer, "%s and %s",
				      short_label(printer, groups.items[0].heaviest->thread_time->group),
				      short_label(printer, groups.items[1].heaviest->thread_time->group));
	return printer_format(printer, "%s (%s, ...)", printer_count(printer, threads, "thread"),
			      printer_shorten(printer, name, NAME_WIDTH / 2, TEXT_CUT_MIDDLE));
}

const char *phrase_state(struct printer *printer, activity_id id)
{
	static const char *const states[STATE_COUNT] = {
		[STATE_RUNNING] = "running", [STATE_CPU_WAIT] = "waiting for CPU",
		[STATE_BLOCKED] = "blocked", [STATE_FAULT] = "page fault",
		[STATE_STOPPED] = "stopped",
	};
	const struct activity *activity = profile_activity(printer->profile, id);

	if (activity->state == STATE_BLOCKED && activity->reason)
		return query_string_text(printer->query, activity->reason);
	return states[activity->state];
}

const char *phrase_doing(struct printer *printer, activity_id id)
{
	const char *awaited = query_text(printer->query, query_awaited(printer->query, id));

	if (!*awaited)
		return phrase_state(printer, id);
	/* "futex on futex 0x7f00" would repeat the word. */
	if (profile_activity(printer->profile, id)->resource.kind == RESOURCE_FUTEX)
		return awaited;
	return printer_format(printer, "%s on %s", phrase_state(printer, id), awaited);
}

static bool has_names(struct printer *printer, const struct key_frames *stack)
{
	array_each(step, &stack->steps)
		if (query_frame_class(printer->query, step->frame) == FRAME_CLASS_OWN)
			return true;
	return !stack->steps.count ||
	       query_frame_class(printer->query, stack->steps.items[stack->own].frame) != FRAME_CLASS_UNNAMED;
}

/*
 * Joins the frames from `first` on, with "e.g." before the one at `common`.  Callers without a name are left
 * out, unless no frame has one.
 */
static const char *join_frames(struct printer *printer, const struct key_frames *stack, size_t first,
			       size_t common)
{
	const struct path_step *steps = stack->steps.items;
	size_t most = has_names(printer, stack) ? MOST_SHOWN_FRAMES : MOST_NAMELESS_FRAMES;
	const char *text = "";

	for (size_t i = first, shown = 0, repeats; i < stack->steps.count; i += repeats) {
		const char *name = short_label(printer, steps[i].label);

		for (repeats = 1; i + repeats < stack->steps.count; repeats++)
			if (steps[i + repeats].label != steps[i].label)
				break;
		if (most == MOST_SHOWN_FRAMES && i > stack->own &&
		    query_frame_class(printer->query, steps[i].frame) == FRAME_CLASS_UNNAMED)
			continue;
		if (shown++ == most)
			return printer_format(printer, "%s" CALLED_BY "...", text);
		if (repeats > 1)
			name = printer_format(printer, "%s (x%zu)", name, repeats);
		text = printer_format(printer, "%s%s%s%s", text, *text ? CALLED_BY : "",
				      i >= common ? "e.g. " : "", name);
		if (i >= common)
			common = SIZE_MAX;
	}
	return *text ? text : "[no frames]";
}

/* The first frame to show.  It skips a callee that only repeats the system call: "read", "__libc_read". */
static size_t first_frame(struct printer *printer, const struct key_frames *stack, activity_id activity)
{
	const char *call =
		query_string_text(printer->query, profile_activity(printer->profile, activity)->reason);

	if (!stack->own || !*call)
		return 0;

	const char *callee = profile_string(
		printer->profile, profile_frame(printer->profile, stack->steps.items[0].frame)->function);

	return *callee == '_' || !strcmp(callee, call);
}

const char *phrase_stack(struct printer *printer, thread_id thread, activity_id activity)
{
	const struct key_frames *stack = breakdown_frames(&printer->breakdown, thread, activity);

	return join_frames(printer, stack, first_frame(printer, stack, activity), SIZE_MAX);
}

const char *phrase_own_stack(struct printer *printer, thread_id thread, activity_id activity)
{
	const struct key_frames *stack = breakdown_frames(&printer->breakdown, thread, activity);

	return join_frames(printer, stack, stack->own, SIZE_MAX);
}

/* How many frames, from the program's innermost outwards, the stacks have in common. */
static size_t count_shared(struct printer *printer, const rowset_list *stacks)
{
	ARRAY(label_id) shared = { 0 };
	size_t same = 0;

	array_each(each, stacks) {
		const struct key_frames *stack = breakdown_frames(&printer->breakdown, each->heaviest->thread,
								  each->heaviest->activity);

		same = 0;
		for (size_t at = stack->own; at < stack->steps.count; at++, same++) {
			if (each == stacks->items)
				array_push(&shared, stack->steps.items[at].label);
			else if (same == shared.count || shared.items[same] != stack->steps.items[at].label)
				break;
		}
		shared.count = same;
	}
	array_deinit(&shared);
	return same;
}

const char *phrase_shared_stack(struct printer *printer, const struct rowset *rowset, bool with_callee)
{
	AUTO_ROWSETS stacks = rowset_split(&printer->breakdown, rowset, by_stack);
	size_t shared = count_shared(printer, &stacks);
	const struct time_row *row = stacks.count ? stacks.items[0].heaviest : rowset->heaviest;
	const struct key_frames *stack = breakdown_frames(&printer->breakdown, row->thread, row->activity);

	return join_frames(printer, stack,
			   with_callee ? first_frame(printer, stack, row->activity) : stack->own,
			   stack->own + shared);
}

void phrase_print_frames(struct printer *printer, thread_id thread, activity_id activity)
{
	const struct path *path = query_path(printer->query, thread, activity);
	const struct path_step *steps = path->steps.items;

	for (size_t end = path->own_count, repeats; end > path->group_count; end -= repeats) {
		const struct path_step *step = &steps[end - 1];

		for (repeats = 1; end - repeats > path->group_count; repeats++)
			if (steps[end - 1 - repeats].label != step->label)
				break;
		if (step->kind != PATH_FRAME)
			continue;
		fprintf(printer->out, "    %s", query_text(printer->query, step->label));
		if (repeats > 1)
			fprintf(printer->out, " (x%zu)", repeats);
		fputc('\n', printer->out);
	}
}
