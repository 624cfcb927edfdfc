/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The key bindings.  One table maps keys to actions, and gives the texts of the footer and the help. */
#pragma once

#include "ui/canvas.h"

#define INPUT_CONTROL(letter) ((letter)&0x1f)

/* A key is a byte that was typed, or one of these. */
enum {
	INPUT_TAB = '\t',
	INPUT_ENTER = '\r',
	INPUT_ESCAPE = 0x1b,
	INPUT_BACKSPACE = 0x7f,

	INPUT_UP = 0x100,
	INPUT_DOWN,
	INPUT_LEFT,
	INPUT_RIGHT,
	INPUT_PAGE_UP,
	INPUT_PAGE_DOWN,
	INPUT_HOME,
	INPUT_END,
	INPUT_BACK_TAB,
	INPUT_F1,
	INPUT_CLICK,
	INPUT_WHEEL_UP,
	INPUT_WHEEL_DOWN,
};

/* A key press or a mouse event, independent of curses. */
struct input {
	int key;
	int x, y; /* of a click */
};

enum action {
	ACTION_NONE,

	ACTION_VIEW,
	ACTION_NEXT_VIEW,
	ACTION_PREVIOUS_VIEW,
	ACTION_UP,
	ACTION_DOWN,
	ACTION_PAGE_UP,
	ACTION_PAGE_DOWN,
	ACTION_HOME,
	ACTION_END,
	ACTION_LEFT,
	ACTION_RIGHT,
	ACTION_OPEN,
	ACTION_BACK,
	ACTION_FINDINGS,

	ACTION_FILTER,
	ACTION_SORT,
	ACTION_WINDOW,
	ACTION_STATES,
	ACTION_IDLE,
	ACTION_ALL_FRAMES,
	ACTION_LINES,
	ACTION_INVERT,

	ACTION_WAKERS,
	ACTION_PAUSE,
	ACTION_RESET,
	ACTION_SAVE,
	ACTION_HELP,
	ACTION_QUIT,
	ACTION_COUNT
};

struct key_binding {
	int keys[6];
	const char *names; /* of the keys, between blanks; the footer shows the first */
	const char *label; /* for the footer */
	const char *help;
};

extern const struct key_binding keys_bindings[ACTION_COUNT];

/* The actions that a footer offers, the most important first. */
struct key_hints {
	enum action actions[ACTION_COUNT];   /* ACTION_NONE ends them */
	const char *open_label, *back_label; /* for ACTION_OPEN and ACTION_BACK; NULL for the usual ones */
};

/* Where a footer's entries were drawn. */
struct footer {
	struct line bounds[ACTION_COUNT];
};

enum action keys_action(int key);

/* Draws as many of `hints` as fit, and at the right all of `always`. */
void keys_draw_footer(struct footer *footer, struct line line, const struct key_hints *hints,
		      const struct key_hints *always);

/* Turns a click on an entry of the footer into that entry's key.  Other input is returned as it is. */
struct input keys_resolve_click(const struct footer *footer, struct input input);
