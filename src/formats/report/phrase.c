/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "formats/report/phrase.h"

#include <string.h>

#include "profile/memo.h"

enum {
	SHORT_NAME_WIDTH = 30,
	MOST_SHOWN_FRAMES = 48, /* more than any wrapped stack has room for */
	MOST_NAMELESS_FRAMES = 3,
	MOST_BRANCHES = 3,
	STRAY_ONE_IN = 50, /* stacks count as one while all but 2% of their time is on one path */
};

/* A group or a pool that has nearly all the time is named alone. */
const char *phrase_who(struct printer *printer, const struct rowset *rowset)
{
	const struct breakdown *breakdown = &printer->breakdown;
	AUTO_ROWSETS groups = rowset_split(breakdown, rowset, by_group);
	AUTO_ROWSETS pools = rowset_split(breakdown, rowset, by_pool);
	int64_t nearly_all_us = rowset->us - rowset->us / MENTION_ONE_IN;
	bool one_group = groups.items[0].us >= nearly_all_us;
	const struct rowset *most = one_group ? groups.items : pools.items;
	const char *name = wording_name(printer->wording, one_group ? most->heaviest->thread_time->group :
								      most->heaviest->thread_time->pool);
	size_t threads = rowset_threads(breakdown, most->us >= nearly_all_us ? most : rowset);

	if (breakdown->task_noun && rowset_mean_count(breakdown, rowset) > 1)
		return wording_count(printer->wording, rowset_mean_count(breakdown, rowset),
				     breakdown->task_noun);
	if (threads == 1 || (one_group && breakdown->task_noun))
		return name;
	if (most->us >= nearly_all_us)
		return printer_format(printer, "%s x %s", text_count((int64_t)threads).text, name);
	if (pools.count == 2 && threads == 2 && text_width(name) < SHORT_NAME_WIDTH)
		return printer_format(
			printer, "%s and %s",
			wording_name(printer->wording, groups.items[0].heaviest->thread_time->group),
			wording_name(printer->wording, groups.items[1].heaviest->thread_time->group));
	return printer_format(printer, "%s (%s, ...)", wording_count(printer->wording, threads, "thread"),
			      wording_shorten(printer->wording, name, SHORT_NAME_WIDTH, TEXT_CUT_MIDDLE));
}

static bool has_names(struct printer *printer, const struct key_frames *stack)
{
	array_each(step, &stack->steps)
		if (frame_class_is_named_own(query_frame_class(printer->query, step->frame)))
			return true;
	return !stack->steps.count ||
	       query_frame_class(printer->query, stack->steps.items[stack->own].frame) != FRAME_CLASS_UNNAMED;
}

/* Joins the frames from `first` up to `end`.  Callers without a name are left out, unless no frame has one.
 */
static const char *join_frames(struct printer *printer, const struct key_frames *stack, size_t first,
			       size_t end)
{
	const struct path_step *steps = stack->steps.items;
	size_t most = has_names(printer, stack) ? MOST_SHOWN_FRAMES : MOST_NAMELESS_FRAMES;
	const char *text = "";

	for (size_t i = first, shown = 0, repeats; i < MIN(end, stack->steps.count); i += repeats) {
		const char *name = wording_name(printer->wording, steps[i].label);

		for (repeats = 1; i + repeats < MIN(end, stack->steps.count); repeats++)
			if (steps[i + repeats].label != steps[i].label)
				break;
		if (most == MOST_SHOWN_FRAMES && i > stack->own &&
		    query_frame_class(printer->query, steps[i].frame) == FRAME_CLASS_UNNAMED)
			continue;
		if (shown++ == most)
			return printer_format(printer, "%s" CALLED_BY "...", text);
		if (repeats > 1)
			name = printer_format(printer, "%s (x%zu)", name, repeats);
		text = printer_format(printer, "%s%s%s", text, *text ? CALLED_BY : "", name);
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

typedef ARRAY(label_id) label_list;

/* Callers without a name do not tell stacks apart for a reader. */
static bool tells_apart(struct printer *printer, const struct key_frames *stack, size_t at)
{
	return at == stack->own ||
	       query_frame_class(printer->query, stack->steps.items[at].frame) != FRAME_CLASS_UNNAMED;
}

/* The row's frames from the program's innermost outwards. */
static void list_labels(struct printer *printer, const struct time_row *row, label_list *labels)
{
	const struct key_frames *stack = breakdown_frames(&printer->breakdown, row->thread, row->activity);

	labels->count = 0;
	for (size_t at = stack->own; at < stack->steps.count; at++)
		if (tells_apart(printer, stack, at))
			array_push(labels, stack->steps.items[at].label);
}

/* Where a stack leaves the heaviest one, and for which caller. */
struct branch {
	size_t depth;
	label_id caller; /* 0 if the stack ends there */
	int64_t us;
};

typedef ARRAY(struct branch) branch_list;

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return COMPARE(a->depth, b->depth) ?: COMPARE(b->us, a->us) ?: COMPARE(a->caller, b->caller);
}

/* Lists the branches, innermost first. */
static void find_branches(struct printer *printer, const rowset_list *stacks, const label_list *trunk,
			  branch_list *branches)
{
	label_list labels = { 0 };
	struct table keys;

	table_init(&keys, sizeof(uint64_t), sizeof(uint64_t));
	array_each(stack, stacks) {
		size_t depth = 0;

		list_labels(printer, stack->heaviest, &labels);
		while (depth < MIN(labels.count, trunk->count) && labels.items[depth] == trunk->items[depth])
			depth++;
		if (depth == trunk->count)
			continue;

		label_id caller = depth < labels.count ? labels.items[depth] : 0;
		uint32_t index = table_intern(&keys, &(uint64_t){ ROWSET_KEY(depth, caller) });
		struct branch *branch = memo_at(branches, index);

		*branch = (struct branch){ depth, caller, branch->us + stack->us };
	}
	array_sort(branches, compare_branches);
	table_deinit(&keys);
	array_deinit(&labels);
}

/* Leaves only the branches at the depth where the stacks part, the trunk's included.  None if they do not. */
static void keep_fork(branch_list *branches, const label_list *trunk, int64_t whole_us)
{
	size_t depth = SIZE_MAX, kept = 0;
	int64_t left_us = 0;

	array_each(branch, branches) {
		left_us += branch->depth <= depth ? branch->us : 0;
		if (depth == SIZE_MAX && left_us > whole_us / STRAY_ONE_IN)
			depth = branch->depth;
	}
	array_each(branch, branches)
		if (branch->depth == depth)
			branches->items[kept++] = *branch;
	branches->count = kept;
	if (kept)
		array_push(branches, (struct branch){ depth, trunk->items[depth], whole_us - left_us });
	array_sort(branches, compare_branches);
}

static const char *join_branches(struct printer *printer, const branch_list *branches)
{
	const char *text = "";

	for (size_t i = 0; i < MIN(branches->count, MOST_BRANCHES); i++)
		text = printer_format(printer, "%s%s%s (%s)", text, i ? " or " : "",
				      branches->items[i].caller ?
					      wording_name(printer->wording, branches->items[i].caller) :
					      "no caller",
				      text_duration(branches->items[i].us).text);
	if (branches->count <= MOST_BRANCHES)
		return text;
	return printer_format(printer, "%s or %s", text,
			      wording_count(printer->wording, branches->count - MOST_BRANCHES, "other"));
}

const char *phrase_shared_stack(struct printer *printer, const struct rowset *rowset, bool with_callee)
{
	AUTO_ROWSETS stacks = rowset_split(&printer->breakdown, rowset, by_stack);
	const struct time_row *row = stacks.count ? stacks.items[0].heaviest : rowset->heaviest;
	branch_list branches = { 0 };
	label_list trunk = { 0 };

	list_labels(printer, row, &trunk);
	find_branches(printer, &stacks, &trunk, &branches);
	keep_fork(&branches, &trunk, rowset->us);

	const struct key_frames *stack = breakdown_frames(&printer->breakdown, row->thread, row->activity);
	size_t first = with_callee ? first_frame(printer, stack, row->activity) : stack->own;
	size_t end = branches.count ? stack->own : SIZE_MAX;

	for (size_t depth = 0; branches.count && depth < branches.items->depth; end++)
		depth += tells_apart(printer, stack, end);

	const char *text = first < end ? join_frames(printer, stack, first, end) : "";

	if (branches.count)
		text = printer_format(printer, "%s%s%s", text, *text ? CALLED_BY : "",
				      join_branches(printer, &branches));
	array_deinit(&branches);
	array_deinit(&trunk);
	return text;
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
