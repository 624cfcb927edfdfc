/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The whole stacks of a thread, a wait, a stall or a deadlock, each with the threads behind it. */
#include "ui/describe.h"
#include "ui/list.h"
#include "ui/name.h"
#include "ui/view.h"

enum { MAX_STACKS = 20 };

/* The rows whose paths read the same. */
struct sum {
	uint64_t key;
	struct total example;
	int64_t us, longest_us;
};

struct line {
	enum { LINE_BLANK, LINE_NOW, LINE_SHARE, LINE_PLAIN, LINE_BEHIND, LINE_FRAME, LINE_MORE } kind;
	struct sum sum;	       /* of a caption */
	struct path_step step; /* of a frame */
};

struct state {
	struct table sums;
	int64_t us;
	ARRAY(struct line) lines;
	struct list list;
};

static void add_line(struct state *state, struct line line)
{
	list_add(&state->list, line.kind == LINE_BLANK ? LIST_HEADING : state->lines.count);
	array_push(&state->lines, line);
}

static void add_stack(struct state *state, struct scene *scene, struct line caption)
{
	if (state->lines.count)
		add_line(state, (struct line){ .kind = LINE_BLANK });
	for (struct total *link = &caption.sum.example; link->thread; caption.kind = LINE_BEHIND) {
		const struct activity *activity = profile_activity(scene->profile, link->activity);
		const struct path *path = query_path(scene->query, link->thread, link->activity);

		add_line(state, caption);
		for (size_t i = path->own_count; link->activity && i-- > 0;)
			if (path->steps.items[i].kind == PATH_FRAME)
				add_line(state,
					 (struct line){ .kind = LINE_FRAME, .step = path->steps.items[i] });
		*link = (struct total){ .thread = activity->blocker, .activity = activity->cause };
	}
}

static void add_single(struct state *state, struct scene *scene, struct line line, thread_id thread,
		       activity_id activity)
{
	line.sum.example = (struct total){ .thread = thread, .activity = activity };
	add_stack(state, scene, line);
}

static bool belongs(const struct scene *scene, const struct total *row)
{
	const struct activity *activity = profile_activity(scene->profile, row->activity);
	const struct activity *wanted = profile_activity(scene->profile, scene->subject.activity);

	if (scene->subject.kind == SUBJECT_LANE)
		return scene_lane_of(scene, row->thread) == scene->subject.id;
	return activity->state == wanted->state && activity->reason == wanted->reason &&
	       (scene->subject.kind == SUBJECT_CALL ||
		query_awaited(scene->query, row->activity) ==
			query_awaited(scene->query, scene->subject.activity));
}

static void add_to_sums(struct state *state, struct scene *scene, const struct total *row)
{
	const struct path *path =
		paths_get(scene->paths, row->thread, row->activity, scene->settings.lines ? PATHS_LINES : 0);
	uint64_t key =
		profile_thread(scene->profile, profile_activity(scene->profile, row->activity)->blocker)
			->name;

	for (size_t i = 0; i < path->own_count; i++)
		key = view_mix(key, path->steps.items[i].label);

	struct sum *sum = table_put(&state->sums, &key, NULL);

	if (row->us > sum->example.us)
		sum->example = *row;
	sum->us += row->us;
	sum->longest_us = MAX(sum->longest_us, row->longest_wait_us);
	state->us += row->us;
}

static void add_heaviest(struct state *state, struct scene *scene)
{
	array_each(row, &scene->rows)
		if (belongs(scene, row))
			add_to_sums(state, scene, row);
	for (size_t shown = 0; shown < MIN(state->sums.count, MAX_STACKS); shown++) {
		struct sum *heaviest = table_at(&state->sums, 0);

		table_each(struct sum, sum, &state->sums)
			if (sum->us > heaviest->us)
				heaviest = sum;
		add_stack(state, scene, (struct line){ .kind = LINE_SHARE, .sum = *heaviest });
		heaviest->us = 0;
	}
	if (state->sums.count > MAX_STACKS)
		add_line(state, (struct line){ .kind = LINE_MORE });
}

static void build(void *opaque, struct scene *scene)
{
	struct state *state = opaque;
	const struct subject *subject = &scene->subject;
	const struct line plain = { .kind = LINE_PLAIN }, now = { .kind = LINE_NOW };

	table_deinit(&state->sums);
	table_init(&state->sums, sizeof(uint64_t), sizeof(struct sum));
	state->us = 0;
	state->lines.count = 0;
	list_clear(&state->list);
	if (subject->kind == SUBJECT_LANE && scene->figures.lanes.items[subject->id].now)
		add_single(state, scene, now, scene->figures.lanes.items[subject->id].thread,
			   scene->figures.lanes.items[subject->id].now);
	if (subject->kind == SUBJECT_STALL) {
		add_single(state, scene, plain, subject->id, subject->activity);
	} else if (subject->kind == SUBJECT_DEADLOCK) {
		array_each(member, &scene->figures.deadlocks)
			if (member->cycle == subject->id)
				add_single(state, scene, plain, member->thread, member->activity);
	} else {
		add_heaviest(state, scene);
	}
	list_settle(&state->list);
}

static void draw_caption(const struct state *state, struct scene *scene, struct pen pen,
			 const struct line *line)
{
	const struct sum *sum = &line->sum;

	if (line->kind == LINE_NOW)
		pen_put(&pen, STYLE_ACCENT | STYLE_BOLD, "Now: ");
	if (line->kind == LINE_BEHIND)
		pen_put(&pen, STYLE_FAINT, "  ← ");
	if (line->kind == LINE_SHARE) {
		pen_printf(&pen, STYLE_ACCENT | STYLE_BOLD,
			   "%s of %s: ", text_percent(sum->us, state->us).text,
			   text_duration(state->us).text);
		if (sum->longest_us && pen_room(&pen) > 56) {
			struct pen right = pen_take_right(&pen, 16);

			pen_printf(&right, STYLE_FAINT, " longest %7s", text_duration(sum->longest_us).text);
		}
	}
	describe_doing(scene, &pen, sum->example.thread, sum->example.activity);
}

static void draw_line(const struct state *state, struct scene *scene, struct pen pen, const struct line *line)
{
	if (line->kind == LINE_MORE) {
		pen_printf(&pen, STYLE_FAINT, "and %s lighter stacks, which the tree has",
			   text_count(state->sums.count - MAX_STACKS).text);
	} else if (line->kind == LINE_FRAME) {
		pen = pen_take(&pen, 120);
		pen_take(&pen, 4);
		describe_source(scene, &pen, line->step.frame, true);
		name_draw(&pen, paths_is_plumbing(scene->paths, line->step.frame) ? STYLE_FAINT : STYLE_PLAIN,
			  query_text(scene->query, line->step.label));
	} else if (line->kind != LINE_BLANK) {
		draw_caption(state, scene, pen_take(&pen, 120), line);
	}
}

static void draw(void *opaque, struct scene *scene, struct area area)
{
	struct state *state = opaque;

	view_draw_heading(&area, "STACKS, innermost frame first");
	list_place(&state->list, area);
	for (struct list_line line; list_next(&state->list, &line);)
		draw_line(state, scene, line.pen, &state->lines.items[line.row]);
	if (!state->lines.count)
		describe_emptiness(scene, area);
}

static enum action press(void *opaque, UNUSED struct scene *scene, struct input input)
{
	return list_press(&((struct state *)opaque)->list, input);
}

static void deinit(void *opaque)
{
	struct state *state = opaque;

	list_deinit(&state->list);
	array_deinit(&state->lines);
	table_deinit(&state->sums);
}

static const struct hint hints[] = {
	{ ACTION_BACK, NULL },	 { ACTION_PAUSE, NULL }, { ACTION_WINDOW, NULL },
	{ ACTION_STATES, NULL }, { ACTION_LINES, NULL }, { 0 },
};

const struct view view_stacks = { "Stacks", hints, NULL, sizeof(struct state), build, draw, press, deinit };
