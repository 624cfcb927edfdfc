/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The run's warnings; the keys, from their table, and how to read the screen. */
#include <string.h>

#include "ui/list.h"
#include "ui/view.h"

enum { KEY_WIDTH = 15 };

static const char *const notes[] = {
	"\"queued\", \"run queue\" and [wait:cpu] all mean waiting for a processor.",
	"SELF is time in a function itself, and in the system libraries that it calls.",
	"TOTAL adds its callees.  Both are shares of the time named under the tabs.",
	"In Tree, libraries and waits have rows of their own, and take SELF with them.",
	"In Threads, RUN and WAIT are shares of each thread's own time.",
	"A history has a cell for each half second: the higher, the more it ran.",
	"\"futex mutex m ← t\" reads: waits in futex for the mutex m, which t holds up.",
	"A stall is one long wait.  \">\" marks one that goes on; faint ones are idling.",
};

struct state {
	ssize_t top, height;
	ssize_t lines; /* so far, while it is drawn */
};

/* A pen that writes nothing if the line is off the screen. */
static struct pen next_line(struct state *state, struct area *area)
{
	struct area line = area_take_top(area, state->lines++ >= state->top);

	return area_take_line(&line);
}

static void draw_warning(struct state *state, struct area *area, const char *text)
{
	while (*text) {
		size_t length = text_fit(text, (size_t)MAX(area->canvas->width - 1, 2));
		const char *blank = text[length] ? memrchr(text, ' ', length) : NULL;
		struct pen pen = next_line(state, area);

		length = blank ? (size_t)(blank - text) + 1 : length;
		pen_printf(&pen, STYLE_CATEGORY + CATEGORY_CPU_WAIT, " %.*s", (int)length, text);
		text += length;
	}
	next_line(state, area);
}

static void draw_binding(struct pen pen, const struct binding *binding)
{
	struct pen keys = pen_take(&pen, KEY_WIDTH);

	pen_printf(&keys, STYLE_ACCENT | STYLE_BOLD, " %s %s", binding->name, binding->aliases);
	pen_fit(&pen, STYLE_PLAIN, binding->help, TEXT_CUT_END);
}

static void draw_legend(struct pen pen)
{
	for (enum category category = 0; category < CATEGORY_COUNT; category++)
		pen_printf(&pen, STYLE_CATEGORY + category, " %s %s ", strip_glyph(category),
			   category_name(category));
}

static void draw(void *opaque, struct scene *scene, struct area area)
{
	struct state *state = opaque;

	view_draw_heading(&area, "HELP");
	state->top = CLAMP(state->top, 0, MAX(state->lines - area.height, 0));
	state->height = area.height;
	state->lines = 0;
	array_each(warning, &scene->profile->summary.notes)
		draw_warning(state, &area, profile_string(scene->profile, *warning));
	for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
		draw_binding(next_line(state, &area), &keys_bindings[action]);
	next_line(state, &area);
	draw_legend(next_line(state, &area));
	for (size_t i = 0; i < COUNT_OF(notes); i++) {
		struct pen pen = next_line(state, &area);

		pen_printf(&pen, STYLE_PLAIN, " %s", notes[i]);
	}
}

static enum action press(void *opaque, UNUSED struct scene *scene, struct input input)
{
	struct state *state = opaque;
	ssize_t lines = list_distance(input.key, MAX(state->height - 1, 1), state->lines);

	state->top += lines;
	return lines ? ACTION_NONE : keys_action(input.key);
}

static const struct hint hints[] = { { ACTION_BACK, NULL }, { ACTION_PAGE_DOWN, "More" }, { 0 } };

const struct view view_help = { "Help", hints, NULL, sizeof(struct state), NULL, draw, press, NULL };
