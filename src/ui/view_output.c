/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the launched command wrote, with long lines wrapped.  It follows the end unless scrolled back. */
#include "ui/list.h"
#include "ui/transcript.h"
#include "ui/view.h"

struct state {
	bool scrolled;
	size_t last; /* the line at the bottom, if scrolled */
	int height;
};

static size_t last_line(const struct state *state, const struct scene *scene)
{
	size_t end = transcript_count(scene->transcript) - 1;

	return state->scrolled ? MAX(state->last, end - MIN(end, TRANSCRIPT_LINES)) : end;
}

static int height_of(const char *line, int width)
{
	int height = 0;

	do
		height++;
	while (*(line += text_fit(line, (size_t)MAX(width, 2))));
	return height;
}

/* Returns the pen after the line's end. */
static struct pen draw_line(struct area *area, const char *line, int hidden_rows)
{
	struct pen pen = { 0 };

	do {
		if (hidden_rows-- <= 0) {
			pen = area_take_line(area);
			pen_put(&pen, STYLE_PLAIN, line);
		}
	} while (*(line += text_fit(line, (size_t)MAX(area->canvas->width, 2))));
	return pen;
}

static void draw(void *opaque, struct scene *scene, struct area area)
{
	struct state *state = opaque;
	size_t last = last_line(state, scene), first = last + 1;
	struct pen pen = { 0 };
	int excess;

	view_draw_heading(&area, scene->ended ? "OUTPUT" : "OUTPUT: what you type here goes to the command");
	state->height = area.height;
	for (excess = -area.height; excess < 0 && transcript_line(scene->transcript, first - 1);)
		excess += height_of(transcript_line(scene->transcript, --first), area.canvas->width);
	for (; first <= last; excess = 0)
		pen = draw_line(&area, transcript_line(scene->transcript, first++), excess);
	if (!scene->ended && !state->scrolled && pen_room(&pen))
		pen_put(&pen, STYLE_REVERSE, " ");
}

static enum action press(void *opaque, struct scene *scene, struct input input)
{
	struct state *state = opaque;
	ssize_t end = (ssize_t)transcript_count(scene->transcript) - 1, page = MAX(state->height - 1, 1);
	ssize_t top = MIN(MAX(end - TRANSCRIPT_LINES, 0) + page, end);
	ssize_t last = (ssize_t)last_line(state, scene), lines = list_distance(input.key, page, end + 1);

	if (!lines)
		return keys_action(input.key);
	last = CLAMP(last + lines, top, end);
	state->scrolled = last < end;
	state->last = (size_t)last;
	return ACTION_NONE;
}

static const struct hint hints[] = { { ACTION_PAGE_UP, NULL }, { ACTION_NEXT_VIEW, "Next view" }, { 0 } };

const struct view view_output = { "Output", hints, NULL, sizeof(struct state), NULL, draw, press, NULL };
