/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A view fills the middle of the screen.  It is a table of callbacks over a state of its own, which
 * starts zeroed.  Those with a number are the tabs; the others are pages that open above a tab.
 */
#pragma once

#include "base/random.h"
#include "ui/keys.h"
#include "ui/scene.h"

struct view {
	const char *name;
	const struct hint *hints;
	const struct view *page; /* what ACTION_OPEN leads to, with the scene's subject */
	size_t state_size;

	/* Takes in a newly selected scene, before any call to draw or press.  It and deinit may be NULL. */
	void (*build)(void *state, struct scene *scene);

	void (*draw)(void *state, struct scene *scene, struct area area);

	/* Returns what is left for the caller to do. */
	enum action (*press)(void *state, struct scene *scene, struct input input);

	void (*deinit)(void *state);
};

extern const struct view view_functions, view_threads, view_tree, view_waits, view_flame, view_output;
extern const struct view view_calls, view_stacks, view_help;

/* Takes the lines for the details of a view's selection, below a rule.  A low screen has none. */
struct area view_take_details(struct area *area, int lines);

/* Writes the process of a thread into that rule. */
void view_title_details(const struct scene *scene, struct area details, thread_id id);

/* Takes a line for a heading, unless it is the area's last. */
void view_draw_heading(struct area *area, const char *text);

/* The identity of a sequence, from that of its start and its next member. */
static inline uint64_t view_mix(uint64_t identity, uint32_t next)
{
	identity += next;
	return random_next(&identity);
}
