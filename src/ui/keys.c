/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ui/keys.h"

#include <string.h>

enum { HINT_GAP = 2 };

const struct key_binding keys_bindings[ACTION_COUNT] = {
	[ACTION_VIEW] = { { '1', '2', '3', '4', '5', '6' }, "1-6", "View", "go to a tab by its number" },
	[ACTION_NEXT_VIEW] = { { INPUT_TAB }, "Tab", "Next tab", "go to the next tab" },
	[ACTION_PREVIOUS_VIEW] = { { INPUT_BACK_TAB }, "Shift-Tab", "Previous", "go back one tab" },
	[ACTION_UP] = { { INPUT_UP, 'k' }, "Up k", "Up", "move up; the wheel and clicks work too" },
	[ACTION_DOWN] = { { INPUT_DOWN, 'j' }, "Down j", "Down", "move down" },
	[ACTION_PAGE_UP] = { { INPUT_PAGE_UP, INPUT_CONTROL('B') }, "PgUp ^B", "Scroll", "page up" },
	[ACTION_PAGE_DOWN] = { { INPUT_PAGE_DOWN, INPUT_CONTROL('F') }, "PgDn ^F", "More", "page down" },
	[ACTION_HOME] = { { INPUT_HOME, 'g' }, "Home g", "First", "go to the first row" },
	[ACTION_END] = { { INPUT_END, 'G' }, "End G", "Last", "go to the last row" },
	[ACTION_LEFT] = { { INPUT_LEFT, '-' }, "Left -", "Close", "close a branch, or move left" },
	[ACTION_RIGHT] = { { INPUT_RIGHT, '+' }, "Right +", "Open", "open a branch, or move right" },
	[ACTION_OPEN] = { { INPUT_ENTER }, "Enter", "Open", "show callers or stacks; expand; zoom in" },
	[ACTION_BACK] = { { INPUT_ESCAPE, INPUT_BACKSPACE }, "Esc", "Back", "go back, or clear a filter" },
	[ACTION_FINDINGS] = { { 'f' }, "f", "Findings", "show all the findings, with their stacks" },
	[ACTION_FILTER] = { { '/' }, "/", "Filter", "filter by function, thread, system call or resource" },
	[ACTION_SORT] = { { 's' }, "s", "Sort", "sort by the next column; or click on its heading" },
	[ACTION_WINDOW] = { { 't' }, "t", "Recent", "show the last few seconds, or the whole run" },
	[ACTION_STATES] = { { 'm' }, "m", "Run/wait", "show all time, running time, or waiting time" },
	[ACTION_IDLE] = { { 'i' }, "i", "Idle", "show or hide idle threads, which only wait for work" },
	[ACTION_ALL_FRAMES] = { { 'a' }, "a", "All frames", "show or hide start-up code and libc internals" },
	[ACTION_LINES] = { { 'l' }, "l", "Lines", "show or hide source files and line numbers" },
	[ACTION_INVERT] = { { 'b' }, "b", "Invert", "show the tree and flame graph bottom-up or top-down" },
	[ACTION_WAKERS] = { { 'W' }, "W", "Wakers", "from now on, find the thread that ends each wait" },
	[ACTION_PAUSE] = { { 'p', ' ' }, "p Space", "Pause", "freeze the screen; sampling continues" },
	[ACTION_RESET] = { { 'r' }, "r", "Reset", "count from now on; files and the report keep everything" },
	[ACTION_SAVE] = { { 'w' }, "w", "Save", "save the profile; the file's extension sets the format" },
	[ACTION_HELP] = { { '?', 'h', INPUT_F1 }, "? h F1", "Help", "show this help" },
	[ACTION_QUIT] = { { 'q', INPUT_CONTROL('C') },
			  "q ^C",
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

static const char *hint_label(const struct key_hints *hints, enum action action)
{
	if (action == ACTION_OPEN && hints->open_label)
		return hints->open_label;
	return action == ACTION_BACK && hints->back_label ? hints->back_label : keys_bindings[action].label;
}

/* The width of "KEY Label" and the gap after it. */
static int hint_width(const struct key_hints *hints, enum action action)
{
	return (int)(strcspn(keys_bindings[action].names, " ") + 1 + strlen(hint_label(hints, action))) +
	       HINT_GAP;
}

static void draw_hints(struct footer *footer, struct line line, const struct key_hints *hints)
{
	for (const enum action *action = hints->actions;
	     *action && hint_width(hints, *action) - HINT_GAP <= line_room(&line); action++) {
		struct line entry = footer->bounds[*action] = line_take(&line, hint_width(hints, *action));
		const char *names = keys_bindings[*action].names;

		line_printf(&entry, STYLE_EMPHASIS, "%.*s", (int)strcspn(names, " "), names);
		line_printf(&entry, STYLE_PLAIN, " %s", hint_label(hints, *action));
	}
}

void keys_draw_footer(struct footer *footer, struct line line, const struct key_hints *hints,
		      const struct key_hints *always)
{
	int width = 0;

	*footer = (struct footer){ 0 };
	for (const enum action *action = always->actions; *action; action++)
		width += hint_width(always, *action);
	draw_hints(footer, line_take_right(&line, width - HINT_GAP), always);
	line_take_right(&line, HINT_GAP);
	draw_hints(footer, line, hints);
}

struct input keys_resolve_click(const struct footer *footer, struct input input)
{
	for (enum action action = ACTION_NONE; input.key == INPUT_CLICK && action < ACTION_COUNT; action++)
		if (line_covers(&footer->bounds[action], input.x, input.y))
			input.key = keys_bindings[action].keys[0];
	return input;
}
