/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/describe.h"

#include <ctype.h>
#include <string.h>

#include "analysis/label.h"

enum { MIN_NAME_WIDTH = 8, MIN_CUT_MIDDLE_WIDTH = 20, MIN_RESOURCE_WIDTH = 5, MIN_BLOCKER_WIDTH = 3 };
enum { ARROW_WIDTH = 3 };  /* of " ← " before a blocker, and of " < " before a caller */
enum { NUMBER_WIDTH = 3 }; /* of "1) " before a finding */
enum { MIN_LIST_HEIGHT = 8, TALL_AREA = 30, CHAIN_LINES = 3, TALL_CHAIN_LINES = 5 };

const char *describe_thread(const struct model *model, thread_id thread)
{
	const struct thread *entry = profile_thread(model->profile, thread);
	string_id name = profile_is_external(entry) && entry->cmdline ?
				 entry->cmdline :
				 query_thread_name(model->query, thread);

	if (thread && group_is_by_command(query_options(model->query)->group)) {
		const struct path *path = query_path(model->query, thread, 0);

		if (path->group_count)
			return query_text(model->query, path->steps.items[path->group_count - 1].label);
	}
	return name ? profile_string(model->profile, name) : "[unnamed]";
}

/*
 * "a<b<c>>::f" becomes "a<>::f", and Rust's "<a as b>::f" becomes "a::f".
 * Brackets that do not pair, as an operator's, leave the name as it is.
 */
static char *without_arguments(const char *name)
{
	char *text = xstrdup(name), *out = text;
	int depth = *name == '<', shown_depth = depth;

	for (const char *at = name + depth; *at && depth >= 0; at++) {
		bool ends_type = shown_depth && depth == 1 && (*at == '>' || !strncmp(at, " as ", 4));

		depth -= *at == '>';
		shown_depth &= !ends_type;
		if (depth <= shown_depth && !ends_type && (*at != '>' || (out > text && out[-1] == '<')))
			*out++ = *at;
		depth += *at == '<';
	}
	*out = '\0';
	return depth ? memcpy(text, name, strlen(name) + 1) : text;
}

/* The name after its first "/", "::" or ".", or NULL.  A " (file.c:12)" suffix is never split. */
static const char *after_qualifier(const char *name)
{
	const char *at = name + strcspn(name, "/ ");

	if (*at != '/')
		at = name + strcspn(name, ":. ");
	if (*name == '[' || !*at || *at == ' ' || (*at == ':' && at[1] != ':'))
		return NULL;
	at += strspn(at, ":/.");

	/* In "run.part.0" and "Serve.func1" the part before the dot is the name, so it is kept. */
	return *at && (at[-1] != '.' || isupper((unsigned char)*at) || *at == '(') ? at : NULL;
}

void describe_name(struct line *line, uint32_t style, const char *name)
{
	size_t room = (size_t)line_room(line);

	if (text_width(name) <= room) {
		line_put(line, style, name);
		return;
	}

	if (text_glob("[*+0x*]", name)) {
		line_fit(line, style, name, TEXT_CUT_START);
		return;
	}

	AUTO_FREE char *plain = without_arguments(name);
	const char *rest = plain, *next;

	while (text_width(rest) + (rest > plain) > room && (next = after_qualifier(rest)))
		rest = next;
	if (rest > plain && text_width(rest) < room)
		line_put(line, style, "…");
	line_fit(line, style, rest, room < MIN_CUT_MIDDLE_WIDTH ? TEXT_CUT_END : TEXT_CUT_MIDDLE);
}

void describe_label(const struct model *model, struct line *line, uint32_t style, label_id label)
{
	describe_name(line, style, query_text(model->query, label));
}

void describe_named_caller(const struct model *model, struct line *line, label_id caller)
{
	if (!caller || line_room(line) < ARROW_WIDTH + MIN_BLOCKER_WIDTH)
		return;
	line_put(line, STYLE_FAINT, " < ");
	describe_label(model, line, STYLE_PLAIN, caller);
}

uint32_t describe_frame_style(const struct model *model, frame_id frame)
{
	return paths_is_system_frame(model->paths, frame) ? STYLE_FAINT : STYLE_PLAIN;
}

void describe_reason(struct model *model, struct line *line, activity_id id)
{
	enum category category = query_category(model->query, id);
	const char *reason = category == CATEGORY_CPU_WAIT ? NULL : label_of_wait(model->profile, id);

	line_fit(line, STYLE_CATEGORY + category, reason ?: category_name(category), TEXT_CUT_END);
}

/* The arrow before an activity's blocker.  A question mark says that the link is a guess. */
static const char *arrow_of(const struct activity *activity)
{
	return activity->link == LINK_INFERRED ? "←?" : "←";
}

/* The width of the blocker's name, and of the arrow and the blanks before it. */
static int width_of_blocker(const struct model *model, const struct activity *activity)
{
	if (!activity->blocker)
		return 0;
	return (int)(text_width(arrow_of(activity)) + text_width(describe_thread(model, activity->blocker))) +
	       2;
}

void describe_resource(const struct model *model, struct line *line, activity_id id)
{
	const struct activity *activity = profile_activity(model->profile, id);
	label_id awaited = model_awaited(model, id);
	const char *blocker = describe_thread(model, activity->blocker);
	const char *pending = resource_pending_state(&activity->resource);
	int blocker_width = MIN(width_of_blocker(model, activity), line_room(line) / 2);

	if (awaited && line_room(line) >= blocker_width + MIN_RESOURCE_WIDTH) {
		line->end -= blocker_width;
		line_fit(line, STYLE_PLAIN, query_text(model->query, awaited), TEXT_CUT_MIDDLE);
		if (pending && line_room(line) >= (int)(strlen(pending) + strlen(" ()")))
			line_printf(line, STYLE_FAINT, " (%s)", pending);
		line->end += blocker_width;
	}
	if (activity->blocker && line_room(line) >= ARROW_WIDTH + MIN_BLOCKER_WIDTH) {
		line_printf(line, STYLE_FAINT, " %s ", arrow_of(activity));
		line_fit(line, STYLE_BOLD, blocker, TEXT_CUT_END);
	}
}

/*
 * The reason is dropped if the resource begins with it, as "flock /var/lock" does.  So it is if space is
 * short, since "mutex m" implies "futex"; but I/O keeps its "read" or "fsync".
 */
void describe_wait(struct model *model, struct line *line, activity_id id)
{
	const struct activity *activity = profile_activity(model->profile, id);
	const char *reason = profile_string(model->profile, activity->reason);
	const char *resource = query_text(model->query, model_awaited(model, id));
	bool io = query_category(model->query, id) == CATEGORY_IO;
	bool repeated = strcspn(resource, " ") == strlen(reason) && text_starts_with(resource, reason);
	int width = (int)(strlen(reason) + 1 + text_width(resource)) + width_of_blocker(model, activity);

	if (!*resource || (!repeated && (io || width <= line_room(line)))) {
		describe_reason(model, line, id);
		line_take(line, *resource != '\0');
	}
	describe_resource(model, line, id);
}

void describe_thread_activity(struct model *model, struct line *line, thread_id thread, activity_id activity)
{
	line_printf(line, STYLE_BOLD, "%s ", describe_thread(model, thread));
	if (activity)
		describe_wait(model, line, activity);
	else
		line_put(line, STYLE_FAINT, "is not being profiled");
}

/* Callers that do not fit continue on the lines of `spare`.  A run of unnamed frames becomes one "…". */
static void draw_callers(struct model *model, struct line *line, struct area *spare, const struct path *path)
{
	const struct path_step *step = model_own_step(model, path);
	bool skipping = false;

	if (!step || step->kind != PATH_FRAME)
		return;
	describe_label(model, line, STYLE_PLAIN, step->label);
	while (step-- > path->steps.items + path->group_count) {
		bool nameless = query_frame_class(model->query, step->frame) == FRAME_CLASS_UNNAMED;
		const char *name = nameless ? "…" : query_text(model->query, step->label);

		if (nameless && skipping)
			continue;
		skipping = nameless;
		if ((size_t)line_room(line) < text_width(name) + ARROW_WIDTH && spare->height)
			*line = area_take_line(spare);
		if ((size_t)line_room(line) < MIN(text_width(name), MIN_NAME_WIDTH) + ARROW_WIDTH)
			return;
		line_put(line, STYLE_FAINT, " < ");
		describe_name(line, STYLE_FAINT, name);
	}
}

void describe_callers(struct model *model, struct line *line, thread_id thread, activity_id activity)
{
	draw_callers(model, line, &(struct area){ 0 }, model_path(model, thread, activity));
}

struct area describe_take_details(struct area *area, int lines)
{
	struct area details =
		area_take_bottom(area, area->height >= MIN_LIST_HEIGHT + 2 * lines ? lines + 1 : 0);
	struct line rule = area_take_line(&details);

	line_repeat(&rule, STYLE_FAINT, "─", line_room(&rule));
	return details;
}

struct area describe_take_chain_details(struct area *area)
{
	return describe_take_details(area, area->height > TALL_AREA ? TALL_CHAIN_LINES : CHAIN_LINES);
}

static void draw_process_in_rule(const struct model *model, struct area details, const struct thread *thread)
{
	struct line line = { details.canvas, 2, details.top - 1, details.canvas->width - 2 };

	if (details.height && line_room(&line) > 0 && thread->cmdline)
		line_printf(&line, STYLE_FAINT, " pid %u: %s ", thread->pid,
			    profile_string(model->profile, thread->cmdline));
}

void describe_chain_details(struct model *model, struct area area, thread_id thread, activity_id id)
{
	draw_process_in_rule(model, area, profile_thread(model->profile, thread));
	for (const char *arrow = ""; thread && area.height > 0;) {
		const struct activity *activity = profile_activity(model->profile, id);
		struct line line = area_take_line(&area), start = line;

		start.end -= line_room(&line) / 4; /* the callers get at least a quarter */
		line_put(&start, STYLE_FAINT, arrow);
		describe_thread_activity(model, &start, thread, id);
		line.x = start.x;
		line_put(&line, STYLE_FAINT, activity->stack ? " in " : "");
		draw_callers(model, &line, activity->blocker ? &(struct area){ 0 } : &area,
			     model_path(model, thread, id));
		thread = activity->blocker;
		id = activity->cause;
		arrow = activity->link == LINK_INFERRED ? "← probably " : "← ";
	}
}

void describe_source(const struct model *model, struct line *line, frame_id id, bool with_line)
{
	const struct frame *frame = profile_frame(model->profile, id);
	string_id module = profile_module(model->profile, frame->module)->path;
	const char *name = basename(profile_string(model->profile, frame->file ?: module));
	AUTO_FREE char *text = with_line && frame->file && frame->line ?
				       xasprintf("%s:%u", name, frame->line) :
				       xstrdup(name);
	if ((int)text_width(text) < line_room(line) / 2)
		line_put_right(line, STYLE_FAINT, text, 1);
}

void describe_bar(struct line line, const int64_t category_us[CATEGORY_COUNT], int64_t whole_us)
{
	int start = line.x, width = line_room(&line);
	int64_t sum_us = 0;

	for (enum category category = 0; category < CATEGORY_COUNT && whole_us > 0; category++) {
		sum_us += category_us[category];
		line_repeat(&line, STYLE_CATEGORY + category, canvas_category_glyph(category),
			    start + (int)((double)sum_us / (double)whole_us * width + 0.5) - line.x);
	}
}

struct text_figure describe_share(int64_t part, int64_t whole)
{
	return part ? text_percent(part, whole) : (struct text_figure){ "" };
}

bool describe_next_conclusion_line(const struct model *model, struct conclusion_line *part, int width)
{
	const struct conclusions *conclusions = &model->conclusions;

	if (part->text && part->text[part->length]) {
		part->text += part->length;
	} else {
		part->index += part->text != NULL;
		if (part->index >= conclusions->list.count)
			return false;
		part->text = conclusions->list.items[part->index].text;
	}
	if (conclusions->list.items[part->index].kind != CONCLUSION_REMARK)
		width -= NUMBER_WIDTH;
	part->length = canvas_wrap(part->text, width);
	return true;
}

void describe_conclusion_line(const struct model *model, struct line line, struct conclusion_line part)
{
	const struct conclusion *conclusion = &model->conclusions.list.items[part.index];
	uint32_t style = part.index ? STYLE_PLAIN : STYLE_BOLD;

	if (conclusion->kind == CONCLUSION_DEADLOCK) {
		style |= STYLE_ALERT;
		line_restyle(line, style);
	}
	if (conclusion->kind != CONCLUSION_REMARK) {
		struct line number = line_take(&line, NUMBER_WIDTH);

		if (part.text == conclusion->text)
			line_printf(&number, style, "%zu)", part.index + 1);
	}
	line_printf(&line, style, "%.*s", (int)canvas_trim(part.text, part.length), part.text);
}

void describe_empty_view(const struct model *model, struct area area)
{
	struct line line = area_take_line(&area);

	if (!model->data.whole.count)
		line_put(&line, STYLE_FAINT, model->ended ? "No samples." : "Waiting for the first samples…");
	else if (model->totals.count && model_has_filter(model))
		line_put(&line, STYLE_FAINT, "Nothing matches the filter.  Esc clears it.");
	else
		line_put(&line, STYLE_FAINT, "No time of this kind.");
}
