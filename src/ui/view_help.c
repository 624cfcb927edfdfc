/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The help page: the run's warnings, the key bindings, and notes on how to read the screen. */
#include "ui/view.h"

enum { KEY_WIDTH = 15 };

static const char *const notes[] = {
	"CPU wait, or [wait:cpu], is time spent ready to run but waiting for CPU.",
	"SELF is time in a function itself, and in the system libraries that it calls.",
	"TOTAL adds its callees.  Both are shares of the time named under the tabs.",
	"=RUN and +WAIT are the two parts of SELF: running, and waiting for anything.",
	"In Tree, library functions and waits have their own rows and their own SELF.",
	"HISTORY has a bar for each half second: the taller, the more the thread ran.",
	"\"futex mutex m ← t\" means: waiting in futex for mutex m, blocked by thread t.",
	"\"←?\" means probably blocked by: that link is a guess.",
	"A stall is one long wait, or a long stretch of running.  \">\": it goes on.",
};

struct help_view {
	ssize_t top, height;
	ssize_t lines; /* counted while drawing */
};

/* The next line of the help.  It has no room if it is scrolled off the screen. */
static struct line next_line(struct help_view *view, struct area *area)
{
	return area_take_line_if(area, view->lines++ >= view->top);
}

static void draw_warning(struct help_view *view, struct area *area, const char *text)
{
	while (*text) {
		size_t length = canvas_wrap(text, area->canvas->width - 1);
		struct line line = next_line(view, area);

		line_printf(&line, STYLE_WARNING, " %.*s", (int)canvas_trim(text, length), text);
		text += length;
	}
	next_line(view, area);
}

static void draw_binding(struct line line, const struct key_binding *binding)
{
	struct line keys = line_take(&line, KEY_WIDTH);

	line_printf(&keys, STYLE_EMPHASIS, " %s", binding->names);
	line_fit(&line, STYLE_PLAIN, binding->help, TEXT_CUT_END);
}

static void draw_legend(struct line line)
{
	for (enum category category = 0; category < CATEGORY_COUNT; category++)
		line_printf(&line, STYLE_CATEGORY + category, " %s %s ", canvas_category_glyph(category),
			    category_name(category));
}

static void draw(void *state, struct model *model, struct area area)
{
	struct help_view *view = state;

	area_take_heading(&area, "HELP");
	view->top = CLAMP(view->top, 0, MAX(view->lines - area.height, 0));
	view->height = area.height;
	view->lines = 0;
	array_each(warning, &model->profile->summary.notes)
		draw_warning(view, &area, profile_string(model->profile, *warning));
	for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
		draw_binding(next_line(view, &area), &keys_bindings[action]);
	next_line(view, &area);
	draw_legend(next_line(view, &area));
	for (size_t i = 0; i < COUNT_OF(notes); i++) {
		struct line line = next_line(view, &area);

		line_printf(&line, STYLE_PLAIN, " %s", notes[i]);
	}
}

static enum action press(void *state, UNUSED struct model *model, struct input input)
{
	struct help_view *view = state;
	ssize_t lines = list_distance(input.key, MAX(view->height - 1, 1), view->lines);

	view->top += lines;
	return lines ? ACTION_NONE : keys_action(input.key);
}

static const struct key_hints hints = { .actions = { ACTION_BACK, ACTION_PAGE_DOWN } };

const struct view view_help = { "Help", &hints, NULL, sizeof(struct help_view), NULL, draw, press, NULL };
