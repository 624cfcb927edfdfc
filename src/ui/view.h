/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A view fills the middle of the screen.  It is a table of callbacks, which get a private state that
 * starts zeroed.  Some views are tabs; the others are pages, which open over a tab when the user presses
 * Enter or ?.
 */
#pragma once

#include "ui/list.h"
#include "ui/model.h"

struct view {
	const char *name;
	const struct key_hints *hints;
	const struct view *page; /* the page that ACTION_OPEN opens, on the model's `drilldown` */
	size_t state_size;

	/* Runs after model_update, before the next draw or press.  `build` and `deinit` may be NULL. */
	void (*build)(void *state, struct model *model);

	void (*draw)(void *state, struct model *model, struct area area);

	/* Handles a key.  Returns the action that ui.c is to carry out, or ACTION_NONE. */
	enum action (*press)(void *state, struct model *model, struct input input);

	void (*deinit)(void *state);
};

extern const struct view view_functions, view_threads, view_tree, view_waits, view_flame, view_output;
extern const struct view view_calls, view_stacks, view_help;
