/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/keys.h"

const struct binding keys_bindings[ACTION_COUNT] = {
	[ACTION_VIEW] = { { '1', '2', '3', '4', '5', '6' },
			  "1-6",
			  "",
			  "View",
			  "functions, threads, call tree, waits, flame graph, output" },
	[ACTION_NEXT_VIEW] = { { INPUT_TAB }, "Tab", "", "View", "the next view" },
	[ACTION_PREVIOUS_VIEW] = { { INPUT_BACK_TAB }, "Shift-Tab", "", "View", "the previous view" },
	[ACTION_UP] = { { INPUT_UP, 'k' }, "Up", "k", "Up", "move up; the wheel and clicks work too" },
	[ACTION_DOWN] = { { INPUT_DOWN, 'j' }, "Down", "j", "Down", "move down" },
	[ACTION_PAGE_UP] = { { INPUT_PAGE_UP, INPUT_CONTROL('B') }, "PgUp", "^B", "Scroll", "a page up" },
	[ACTION_PAGE_DOWN] = { { INPUT_PAGE_DOWN, INPUT_CONTROL('F') },
			       "PgDn",
			       "^F",
			       "Scroll",
			       "a page down" },
	[ACTION_HOME] = { { INPUT_HOME, 'g' }, "Home", "g", "First", "the first row" },
	[ACTION_END] = { { INPUT_END, 'G' }, "End", "G", "Last", "the last row" },
	[ACTION_LEFT] = { { INPUT_LEFT, '-' },
			  "Left",
			  "-",
			  "Close",
			  "close a branch; move left in the flame graph" },
	[ACTION_RIGHT] = { { INPUT_RIGHT, '+' },
			   "Right",
			   "+",
			   "Open",
			   "open a branch; move right in the flame graph" },
	[ACTION_OPEN] = { { INPUT_ENTER },
			  "Enter",
			  "",
			  "Open",
			  "callers and callees, a thread's stack, a branch, zoom" },
	[ACTION_BACK] = { { INPUT_ESCAPE, INPUT_BACKSPACE },
			  "Esc",
			  "",
			  "Back",
			  "go back; then drop the filter and the chosen thread" },
	[ACTION_FILTER] = { { '/' }, "/", "", "Filter", "filter by function, thread, call or resource" },
	[ACTION_SORT] = { { 's' }, "s", "", "Sort", "sort by the next column; or click on its heading" },
	[ACTION_WINDOW] = { { 't' }, "t", "", "Recent", "the last few seconds, or the whole run" },
	[ACTION_STATES] = { { 'm' }, "m", "", "Run/wait", "all time, running time, or waiting time" },
	[ACTION_PARKED] = { { 'i' },
			    "i",
			    "",
			    "Parked",
			    "show or hide threads that idle in one place throughout" },
	[ACTION_PLUMBING] = { { 'a' },
			      "a",
			      "",
			      "All frames",
			      "show or hide start-up frames and libc's wrappers" },
	[ACTION_LINES] = { { 'l' }, "l", "", "Lines", "show or hide files and lines" },
	[ACTION_INVERT] = { { 'b' },
			    "b",
			    "",
			    "Invert",
			    "bottom-up or top-down, in the tree and the flame graph" },
	[ACTION_PAUSE] = { { 'p', ' ' }, "p", "Space", "Pause", "freeze the screen; sampling goes on" },
	[ACTION_RESET] = { { 'r' },
			   "r",
			   "",
			   "Reset",
			   "count afresh from now; files and the report keep it all" },
	[ACTION_SAVE] = { { 'w' },
			  "w",
			  "",
			  "Save",
			  "write the profile to a file, whose ending gives the format" },
	[ACTION_HELP] = { { '?', 'h', INPUT_F1 }, "?", "h F1", "Help", "this help" },
	[ACTION_QUIT] = { { 'q', INPUT_CONTROL('C') },
			  "q",
			  "^C",
			  "Quit",
			  "quit; ^C also interrupts a launched command" },
};

enum action keys_action(int key)
{
	for (enum action action = ACTION_NONE; key && action < ACTION_COUNT; action++)
		for (size_t i = 0; i < COUNT_OF(keys_bindings[action].keys); i++)
			if (keys_bindings[action].keys[i] == key)
				return action;
	return ACTION_NONE;
}

static const char *hint_label(const struct hint *hint)
{
	return hint->label ?: keys_bindings[hint->action].label;
}

static int hint_width(const struct hint *hint)
{
	return (int)(text_width(keys_bindings[hint->action].name) + text_width(hint_label(hint))) + 3;
}

static void draw_hints(struct footer *footer, struct pen pen, const struct hint *hints)
{
	for (const struct hint *hint = hints; hint->action && hint_width(hint) - 2 <= pen_room(&pen);
	     hint++) {
		struct pen place = pen_take(&pen, hint_width(hint));

		footer->places[hint->action] = place;
		pen_put(&place, STYLE_ACCENT | STYLE_BOLD, keys_bindings[hint->action].name);
		pen_printf(&place, STYLE_PLAIN, " %s", hint_label(hint));
	}
}

void keys_draw_footer(struct footer *footer, struct pen pen, const struct hint *hints,
		      const struct hint *always)
{
	int width = 0;

	*footer = (struct footer){ 0 };
	for (const struct hint *hint = always; hint->action; hint++)
		width += hint_width(hint);
	draw_hints(footer, pen_take_right(&pen, width - 2), always);
	pen_take_right(&pen, 2);
	draw_hints(footer, pen, hints);
}

struct input keys_resolve_click(const struct footer *footer, struct input input)
{
	for (enum action action = ACTION_NONE; input.key == INPUT_CLICK && action < ACTION_COUNT; action++)
		if (pen_covers(&footer->places[action], input.x, input.y))
			input.key = keys_bindings[action].keys[0];
	return input;
}
