/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/describe.h"

#include <string.h>

#include "analysis/label.h"
#include "ui/name.h"

enum { MIN_NAME_WIDTH = 8 };

const char *describe_thread(const struct scene *scene, thread_id thread)
{
	enum group_key group = query_options(scene->query)->group;
	string_id name = profile_thread(scene->profile, thread)->name;

	if (thread && (group == GROUP_CMDLINE || group == GROUP_TREE)) {
		const struct path *path = query_path(scene->query, thread, 0);

		if (path->group_count)
			return query_text(scene->query, path->steps.items[path->group_count - 1].label);
	}
	return name ? profile_string(scene->profile, name) : "[unnamed]";
}

const char *describe_category(enum category category)
{
	return category == CATEGORY_CPU_WAIT ? "queued" : category_name(category);
}

void describe_call(struct scene *scene, struct pen *pen, activity_id id)
{
	bool queued = profile_activity(scene->profile, id)->state == STATE_CPU_WAIT;
	const char *call = label_of_wait(scene->profile, id) ?: "running";

	pen_fit(pen, STYLE_CATEGORY + query_category(scene->query, id), queued ? "run queue" : call,
		TEXT_CUT_END);
}

void describe_resource(const struct scene *scene, struct pen *pen, activity_id id)
{
	const struct activity *activity = profile_activity(scene->profile, id);
	label_id awaited = query_awaited(scene->query, id);
	const char *behind = describe_thread(scene, activity->blocker);
	int behind_width = activity->blocker ? MIN((int)text_width(behind) + 3, pen_room(pen) / 2) : 0;

	if (awaited && pen_room(pen) > behind_width + 4) {
		pen->end -= behind_width;
		pen_fit(pen, STYLE_PLAIN, query_text(scene->query, awaited), TEXT_CUT_MIDDLE);
		pen->end += behind_width;
	}
	if (activity->blocker && pen_room(pen) > 5) {
		pen_put(pen, STYLE_FAINT, " ← ");
		pen_fit(pen, STYLE_BOLD, behind, TEXT_CUT_END);
	}
}

/* Where room is short, a lock's name says more than the call. */
void describe_wait(struct scene *scene, struct pen *pen, activity_id id)
{
	const struct activity *activity = profile_activity(scene->profile, id);
	const char *call = profile_string(scene->profile, activity->reason);
	const char *resource = query_text(scene->query, query_awaited(scene->query, id));
	bool lock = !strcmp(call, "futex") || text_glob("lock (*", resource);
	size_t behind_width =
		activity->blocker ? text_width(describe_thread(scene, activity->blocker)) + 3 : 0;

	if (!*resource || !lock ||
	    strlen(call) + 1 + text_width(resource) + behind_width <= (size_t)pen_room(pen)) {
		describe_call(scene, pen, id);
		pen_take(pen, *resource != '\0');
	}
	describe_resource(scene, pen, id);
}

void describe_doing(struct scene *scene, struct pen *pen, thread_id thread, activity_id activity)
{
	pen_printf(pen, STYLE_BOLD, "%s ", describe_thread(scene, thread));
	if (activity)
		describe_wait(scene, pen, activity);
	else
		pen_put(pen, STYLE_FAINT, "is not being profiled");
}

/* A caller goes to the next of the spare lines if it does not fit.  Nameless ones would only take room. */
static void draw_place(struct scene *scene, struct pen *pen, struct area *spare, const struct path *path)
{
	const struct path_step *step = scene_own_step(scene, path);
	bool skipping = false;

	if (!step || step->kind != PATH_FRAME)
		return;
	name_draw(pen, STYLE_PLAIN, query_text(scene->query, step->label));
	while (step-- > path->steps.items + path->group_count) {
		bool nameless = insights_frame_class(scene->insights, step->frame) == FRAME_CLASS_UNNAMED;
		const char *name = nameless ? "…" : query_text(scene->query, step->label);

		if (nameless && skipping)
			continue;
		skipping = nameless;
		if ((size_t)pen_room(pen) < text_width(name) + 3 && spare->height)
			*pen = area_take_line(spare);
		if ((size_t)pen_room(pen) < MIN(text_width(name), MIN_NAME_WIDTH) + 3)
			return;
		pen_put(pen, STYLE_FAINT, " < ");
		name_draw(pen, STYLE_FAINT, name);
	}
}

void describe_place(struct scene *scene, struct pen *pen, thread_id thread, activity_id activity)
{
	draw_place(scene, pen, &(struct area){ 0 }, scene_path(scene, thread, activity));
}

void describe_chain(struct scene *scene, struct area area, thread_id thread, activity_id id)
{
	for (bool first = true; thread && area.height > 0; first = false) {
		const struct activity *activity = profile_activity(scene->profile, id);
		struct pen pen = area_take_line(&area), start = pen;

		start.end -= pen_room(&pen) / 4;
		pen_put(&start, STYLE_FAINT, first ? "" : "← ");
		describe_doing(scene, &start, thread, id);
		pen.x = start.x;
		pen_put(&pen, STYLE_FAINT, activity->stack ? " in " : "");
		draw_place(scene, &pen, activity->blocker ? &(struct area){ 0 } : &area,
			   scene_path(scene, thread, id));
		thread = activity->blocker;
		id = activity->cause;
	}
}

uint32_t describe_step_style(struct scene *scene, const struct path_step *step, enum category category)
{
	if (scene->settings.filter.text[0] && scene_label_matches(scene, step->label))
		return STYLE_ALERT;
	if (step->kind == PATH_FRAME)
		return paths_is_plumbing(scene->paths, step->frame) ? STYLE_FAINT : STYLE_PLAIN;
	return step->kind == PATH_WAIT || step->kind == PATH_RESOURCE ? STYLE_CATEGORY + category :
									STYLE_BOLD;
}

void describe_source(const struct scene *scene, struct pen *pen, frame_id id, bool with_line)
{
	const struct frame *frame = profile_frame(scene->profile, id);
	string_id module = profile_module(scene->profile, frame->module)->path;
	const char *name = basename(profile_string(scene->profile, frame->file ?: module));
	AUTO_FREE char *text = with_line && frame->file && frame->line ?
				       xasprintf("%s:%u", name, frame->line) :
				       xstrdup(name);
	int width = (int)text_width(text);

	if (width < pen_room(pen) / 2) {
		struct pen right = pen_take_right(pen, width + 1);

		pen_printf(&right, STYLE_FAINT, " %s", text);
	}
}

void describe_bar(struct pen pen, const int64_t category_us[CATEGORY_COUNT], int64_t whole_us)
{
	int start = pen.x, width = pen_room(&pen);
	int64_t sum_us = 0;

	for (enum category category = 0; category < CATEGORY_COUNT && whole_us > 0; category++) {
		sum_us += category_us[category];
		pen_repeat(&pen, STYLE_CATEGORY + category, strip_glyph(category),
			   start + (int)((double)sum_us / (double)whole_us * width + 0.5) - pen.x);
	}
}

struct text_figure describe_share(int64_t part, int64_t whole)
{
	return part ? text_percent(part, whole) : (struct text_figure){ "" };
}

void describe_emptiness(const struct scene *scene, struct area area)
{
	struct pen pen = area_take_line(&area);

	if (!scene->figures.whole.count)
		pen_put(&pen, STYLE_FAINT, scene->ended ? "No samples." : "Waiting for the first samples…");
	else if (scene->rows.count && scene->settings.filter.text[0])
		pen_put(&pen, STYLE_FAINT, "Nothing matches the filter.  Esc drops it.");
	else
		pen_put(&pen, STYLE_FAINT, "No time of this kind.");
}
