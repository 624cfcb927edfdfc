/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The keys, from their table, and how to read the screen. */
#include "ui/describe.h"
#include "ui/list.h"
#include "ui/view.h"

enum { KEY_WIDTH = 15 };

static const char *const notes[] = {
	"SELF is time in a function itself, and in the system libraries that it calls.",
	"TOTAL adds its callees.  Both are shares of the time named under the tabs.",
	"In Threads, RUN and WAIT are shares of each thread's own time.",
	"A history has a cell for each half second: the higher, the more it ran.",
	"\"futex mutex m ← t\" reads: waits in futex for the mutex m, which t holds up.",
	"A stall is one long wait.  \">\" marks one that goes on; faint ones are idling.",
};

enum { LEGEND_LINE = ACTION_COUNT, FIRST_NOTE_LINE, LINES = FIRST_NOTE_LINE + COUNT_OF(notes) };

struct state {
	ssize_t top, height;
};

static void draw_binding(struct pen pen, const struct binding *binding)
{
	struct pen keys = pen_take(&pen, KEY_WIDTH);

	pen_printf(&keys, STYLE_ACCENT | STYLE_BOLD, " %s %s", binding->name, binding->aliases);
	pen_fit(&pen, STYLE_PLAIN, binding->help, TEXT_CUT_END);
}

static void draw_legend(struct pen pen)
{
	for (enum tone tone = 0; tone < TONE_COUNT; tone++)
		pen_printf(&pen, STYLE_TONE + tone, " %s %s ", strip_glyph(tone), tone_name(tone));
}

static void draw(void *opaque, UNUSED struct scene *scene, struct area area)
{
	struct state *state = opaque;

	view_draw_heading(&area, area.height > LINES ? "HELP" : "HELP: Down and PgDn show more");
	state->height = area.height;
	state->top = CLAMP(state->top, 0, MAX(LINES - state->height, 0));
	for (ssize_t line = state->top; line < LINES; line++) {
		struct pen pen = area_take_line(&area);

		if (line + 1 < ACTION_COUNT)
			draw_binding(pen, &keys_bindings[line + 1]);
		else if (line == LEGEND_LINE)
			draw_legend(pen);
		else if (line >= FIRST_NOTE_LINE)
			pen_printf(&pen, STYLE_PLAIN, " %s", notes[line - FIRST_NOTE_LINE]);
	}
}

static enum action press(void *opaque, UNUSED struct scene *scene, struct input input)
{
	struct state *state = opaque;
	ssize_t lines = list_distance(input.key, MAX(state->height - 1, 1), LINES);

	state->top += lines;
	return lines ? ACTION_NONE : keys_action(input.key);
}

static const struct hint hints[] = { { ACTION_BACK, NULL }, { ACTION_PAGE_DOWN, NULL }, { 0 } };

const struct view view_help = { "Help", hints, NULL, sizeof(struct state), NULL, draw, press, NULL };
