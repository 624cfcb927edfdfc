/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The Output tab: what the launched command wrote, wrapped.  It follows the end unless scrolled back. */
#include "ui/transcript.h"
#include "ui/view.h"

struct output_view {
	bool scrolled;
	size_t last; /* the line at the bottom, if scrolled */
	int height;
};

static size_t last_line(const struct output_view *view, const struct model *model)
{
	size_t end = transcript_count(model->transcript) - 1;

	return view->scrolled ? MAX(view->last, end - MIN(end, TRANSCRIPT_LINES)) : end;
}

static int height_of(const char *text, int width)
{
	int height = 0;

	do
		height++;
	while (*(text += text_fit(text, (size_t)MAX(width, 2))));
	return height;
}

/* Draws a text wrapped, without its first `hidden_rows` rows.  Returns the rest of its last row. */
static struct line draw_line(struct area *area, const char *text, int hidden_rows)
{
	struct line line = { 0 };

	do {
		if (hidden_rows-- <= 0) {
			line = area_take_line(area);
			line_put(&line, STYLE_PLAIN, text);
		}
	} while (*(text += text_fit(text, (size_t)MAX(area->canvas->width, 2))));
	return line;
}

static void draw(void *state, struct model *model, struct area area)
{
	struct output_view *view = state;
	size_t last = last_line(view, model), first = last + 1;
	struct line line = { 0 };
	int excess;

	area_take_heading(&area, model->ended ? "OUTPUT" : "OUTPUT: what you type here goes to the command");
	view->height = area.height;
	for (excess = -area.height; excess < 0 && transcript_line(model->transcript, first - 1);)
		excess += height_of(transcript_line(model->transcript, --first), area.canvas->width);
	for (; first <= last; excess = 0)
		line = draw_line(&area, transcript_line(model->transcript, first++), excess);
	if (!model->ended && !view->scrolled && line_room(&line))
		line_put(&line, STYLE_REVERSE, " ");
}

static enum action press(void *state, struct model *model, struct input input)
{
	struct output_view *view = state;
	ssize_t end = (ssize_t)transcript_count(model->transcript) - 1, page = MAX(view->height - 1, 1);
	ssize_t top = MIN(MAX(end - TRANSCRIPT_LINES, 0) + page, end);
	ssize_t last = (ssize_t)last_line(view, model), lines = list_distance(input.key, page, end + 1);

	if (!lines)
		return keys_action(input.key);
	last = CLAMP(last + lines, top, end);
	view->scrolled = last < end;
	view->last = (size_t)last;
	return ACTION_NONE;
}

static const struct key_hints hints = { .actions = { ACTION_PAGE_UP, ACTION_NEXT_VIEW } };

const struct view view_output = {
	"Output", &hints, NULL, sizeof(struct output_view), NULL, draw, press, NULL
};
