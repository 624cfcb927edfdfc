/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The one table of keys, which also gives the footer and the help. */
#pragma once

#include "ui/canvas.h"
#include "ui/input.h"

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

	ACTION_FILTER,
	ACTION_SORT,
	ACTION_WINDOW,
	ACTION_STATES,
	ACTION_PARKED,
	ACTION_PLUMBING,
	ACTION_LINES,
	ACTION_INVERT,

	ACTION_PAUSE,
	ACTION_RESET,
	ACTION_SAVE,
	ACTION_HELP,
	ACTION_QUIT,
	ACTION_COUNT
};

struct binding {
	int keys[6];
	const char *name;    /* of the first key */
	const char *aliases; /* the names of the others */
	const char *label;   /* for the footer */
	const char *help;
};

extern const struct binding keys_bindings[ACTION_COUNT];

/* An entry of a footer.  Lists of them come in order of importance, and end with ACTION_NONE. */
struct hint {
	enum action action;
	const char *label; /* NULL for the binding's own */
};

/* Where a footer's entries were drawn. */
struct footer {
	struct pen places[ACTION_COUNT];
};

enum action keys_action(int key);

/* Draws as many of `hints` as fit, and at the right all of `always`. */
void keys_draw_footer(struct footer *footer, struct pen pen, const struct hint *hints,
		      const struct hint *always);

/* The input, but a click on an entry of the footer becomes its key. */
struct input keys_resolve_click(const struct footer *footer, struct input input);
