/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The page of full stacks, each followed by its blockers': those of a thread, a wait, a stall, a deadlock or
 * the findings.
 */
#include "ui/describe.h"
#include "ui/view.h"

enum { MAX_STACKS = 20, MAX_ROW_WIDTH = 120, FRAME_INDENT = 4, LONGEST_WIDTH = 16, WIDTH_FOR_LONGEST = 57 };

/* The sum of the totals that look alike: they have the same own frames, and blockers of the same name. */
struct stack_sum {
	uint64_t key;
	struct total example;
	int64_t us, longest_us;
};

struct stacks_row {
	enum {
		STACKS_BLANK,
		STACKS_TEXT,
		STACKS_FINDING,
		STACKS_NOW,
		STACKS_SHARE,
		STACKS_THREAD,
		STACKS_BLOCKER,
		STACKS_WAKER,
		STACKS_FRAME,
		STACKS_MORE
	} kind;
	struct stack_sum sum;	     /* for the kinds that head a stack */
	struct path_step step;	     /* for STACKS_FRAME */
	struct conclusion_line part; /* for STACKS_TEXT; for STACKS_FINDING, its index alone */
	bool inferred;		     /* for STACKS_BLOCKER and STACKS_WAKER */
};

struct stacks_view {
	struct table sums;
	int64_t us;
	int width; /* to which the findings are broken into lines */
	ARRAY(struct stacks_row) entries;
	struct list list;
};

static void add_frames(struct stacks_view *view, struct model *model, struct stacks_row caption)
{
	const struct total *link = &caption.sum.example;
	const struct path *path = query_path(model->query, link->thread, link->activity);

	array_push(&view->entries, caption);
	for (size_t i = path->own_count; link->activity && i-- > 0;)
		if (path->steps.items[i].kind == PATH_FRAME)
			array_push(&view->entries,
				   (struct stacks_row){ .kind = STACKS_FRAME, .step = path->steps.items[i] });
}

static void add_stack(struct stacks_view *view, struct model *model, struct stacks_row caption)
{
	if (view->entries.count)
		array_push(&view->entries, (struct stacks_row){ .kind = STACKS_BLANK });
	for (struct total *link = &caption.sum.example; link->thread; caption.kind = STACKS_BLOCKER) {
		const struct activity *activity = profile_activity(model->profile, link->activity);

		add_frames(view, model, caption);
		caption.inferred = activity->link == LINK_INFERRED;
		if (activity->wake) {
			*link = (struct total){ .thread = activity->blocker, .activity = activity->wake };
			caption.kind = STACKS_WAKER;
			add_frames(view, model, caption);
		}
		*link = (struct total){ .thread = activity->blocker, .activity = activity->cause };
	}
}

static void add_single(struct stacks_view *view, struct model *model, thread_id thread, activity_id activity)
{
	struct stacks_row caption = { .sum.example = { .thread = thread, .activity = activity } };

	caption.kind = model->drilldown.kind == DRILL_THREAD ? STACKS_NOW : STACKS_THREAD;
	add_stack(view, model, caption);
}

/* All the sentences come first, since a stack can fill the screen. */
static void add_findings(struct stacks_view *view, struct model *model)
{
	struct stacks_row row = { .kind = STACKS_TEXT };

	while (view->width && describe_next_conclusion_line(model, &row.part, view->width))
		array_push(&view->entries, row);
	for (size_t i = 0; i < model->conclusions.list.count; i++) {
		const struct conclusion *finding = &model->conclusions.list.items[i];

		row = (struct stacks_row){ STACKS_FINDING, .part.index = i };
		row.sum.example = (struct total){ .thread = finding->thread, .activity = finding->activity };
		if (finding->kind != CONCLUSION_REMARK)
			add_stack(view, model, row);
	}
}

static bool is_in_drilldown(const struct model *model, const struct total *total)
{
	const struct activity *activity = profile_activity(model->profile, total->activity);
	const struct activity *wanted = profile_activity(model->profile, model->drilldown.activity);

	if (model->drilldown.kind == DRILL_THREAD)
		return model_thread_index(model, total->thread) == model->drilldown.id;
	return activity->state == wanted->state && activity->reason == wanted->reason &&
	       (model->drilldown.kind == DRILL_REASON ||
		model_awaited(model, total->activity) == model_awaited(model, model->drilldown.activity));
}

static void add_to_sums(struct stacks_view *view, struct model *model, const struct total *total)
{
	const struct path *path = paths_get(model->paths, total->thread, total->activity,
					    model->settings.lines ? PATHS_LINES : 0);
	uint64_t key =
		query_thread_name(model->query, profile_activity(model->profile, total->activity)->blocker);

	for (size_t i = 0; i < path->own_count; i++)
		key = list_chain_id(key, path->steps.items[i].label);

	struct stack_sum *sum = table_put(&view->sums, &key, NULL);

	if (total->us > sum->example.us)
		sum->example = *total;
	sum->us += total->us;
	sum->longest_us = MAX(sum->longest_us, total->longest_wait_us);
	view->us += total->us;
}

static void add_heaviest(struct stacks_view *view, struct model *model)
{
	array_each(total, &model->totals)
		if (is_in_drilldown(model, total))
			add_to_sums(view, model, total);
	for (size_t shown = 0; shown < MIN(view->sums.count, MAX_STACKS); shown++) {
		struct stack_sum *heaviest = table_at(&view->sums, 0);

		table_each(struct stack_sum, sum, &view->sums)
			if (sum->us > heaviest->us)
				heaviest = sum;
		add_stack(view, model, (struct stacks_row){ .kind = STACKS_SHARE, .sum = *heaviest });
		heaviest->us = 0;
	}
	if (view->sums.count > MAX_STACKS)
		array_push(&view->entries, (struct stacks_row){ .kind = STACKS_MORE });
}

static void build(void *state, struct model *model)
{
	struct stacks_view *view = state;
	const struct drilldown *drilldown = &model->drilldown;

	table_deinit(&view->sums);
	table_init(&view->sums, sizeof(uint64_t), sizeof(struct stack_sum));
	view->us = 0;
	view->entries.count = 0;
	if (drilldown->kind == DRILL_THREAD) {
		const struct thread_history *thread = &model->data.threads.items[drilldown->id];

		if (thread->now)
			add_single(view, model, thread->id, thread->now);
	}
	if (drilldown->kind == DRILL_FINDINGS) {
		add_findings(view, model);
	} else if (drilldown->kind == DRILL_STALL) {
		add_single(view, model, drilldown->id, drilldown->activity);
	} else if (drilldown->kind == DRILL_DEADLOCK) {
		array_each(member, &model->data.deadlocks)
			if (member->cycle == drilldown->id)
				add_single(view, model, member->thread, member->activity);
	} else {
		add_heaviest(view, model);
	}
	list_clear(&view->list, NULL);
	array_each(entry, &view->entries)
		list_add(&view->list, entry->kind == STACKS_BLANK ? LIST_UNSELECTABLE : view->list.rows.count,
			 entry);
	list_restore_cursor(&view->list);
}

static void draw_caption(const struct stacks_view *view, struct model *model, struct line line,
			 const struct stacks_row *entry)
{
	const struct stack_sum *sum = &entry->sum;

	if (entry->kind == STACKS_FINDING)
		line_printf(&line, STYLE_EMPHASIS, "%zu) ", entry->part.index + 1);
	if (entry->kind == STACKS_NOW)
		line_put(&line, STYLE_EMPHASIS, "Now: ");
	if (entry->kind == STACKS_BLOCKER)
		line_put(&line, STYLE_FAINT, entry->inferred ? "  ← probably " : "  ← ");
	if (entry->kind == STACKS_WAKER)
		line_put(&line, STYLE_FAINT, entry->inferred ? "  probably woken by " : "  woken by ");
	if (entry->kind == STACKS_SHARE) {
		line_printf(&line, STYLE_EMPHASIS, "%s of %s: ", text_percent(sum->us, view->us).text,
			    text_duration(view->us).text);
		if (sum->longest_us && line_room(&line) >= WIDTH_FOR_LONGEST) {
			struct line right = line_take_right(&line, LONGEST_WIDTH);

			line_printf(&right, STYLE_FAINT, " longest %7s", text_duration(sum->longest_us).text);
		}
	}
	describe_thread_activity(model, &line, sum->example.thread, sum->example.activity);
}

static void draw_row(const struct stacks_view *view, struct model *model, struct line line,
		     const struct stacks_row *entry)
{
	if (entry->kind == STACKS_TEXT) {
		describe_conclusion_line(model, line, entry->part);
	} else if (entry->kind == STACKS_MORE) {
		line_printf(&line, STYLE_FAINT, "and %s smaller stacks: see the Tree tab",
			    text_count(view->sums.count - MAX_STACKS).text);
	} else if (entry->kind == STACKS_FRAME) {
		line = line_take(&line, MAX_ROW_WIDTH);
		line_take(&line, FRAME_INDENT);
		describe_source(model, &line, entry->step.frame, true);
		describe_label(model, &line, describe_frame_style(model, entry->step.frame),
			       entry->step.label);
	} else if (entry->kind != STACKS_BLANK) {
		draw_caption(view, model, line_take(&line, MAX_ROW_WIDTH), entry);
	}
}

static void draw(void *state, struct model *model, struct area area)
{
	struct stacks_view *view = state;
	bool findings = model->drilldown.kind == DRILL_FINDINGS;

	if (findings && view->width != MIN(area.canvas->width, MAX_ROW_WIDTH)) {
		view->width = MIN(area.canvas->width, MAX_ROW_WIDTH);
		build(view, model);
	}
	area_take_heading(&area, findings ? "FINDINGS, and a typical stack of each" :
					    "STACKS, innermost frame first");
	for (struct list_row row = list_draw(&view->list, area); list_next_row(&row);)
		draw_row(view, model, row.line, row.item);
	if (!view->entries.count)
		describe_empty_view(model, area);
}

static enum action press(void *state, UNUSED struct model *model, struct input input)
{
	return list_press(&((struct stacks_view *)state)->list, input);
}

static void deinit(void *state)
{
	struct stacks_view *view = state;

	list_deinit(&view->list);
	array_deinit(&view->entries);
	table_deinit(&view->sums);
}

static const struct key_hints hints = { .actions = { ACTION_BACK, ACTION_PAUSE, ACTION_WINDOW, ACTION_STATES,
						     ACTION_LINES } };

const struct view view_stacks = { "Stacks", &hints, NULL,  sizeof(struct stacks_view),
				  build,    draw,   press, deinit };
