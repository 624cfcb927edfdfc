/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The live view of a profile: keys go in, and a canvas comes out.  It knows no terminal and no process.
 * Its functions open PROFILE_READING scopes of their own, so call them outside any.
 */
#pragma once

#include "base/error.h"
#include "ui/canvas.h"
#include "ui/input.h"

struct ui;

/* What the view asks of its caller.  Both are called outside any PROFILE_READING scope, so they may block. */
struct ui_host {
	void *context;
	bool (*save)(void *context, const char *path, struct error *error);

	/* As if typed on the launched command's terminal. */
	void (*type)(void *context, char byte);
};

/* The view shows the time that enters the profile from now on. */
struct ui *ui_create(struct profile *profile, struct ui_host host);

/* Accepts NULL. */
void ui_destroy(struct ui *ui);

/* Call it once, before the first key or drawing.  The view borrows the globs. */
void ui_focus(struct ui *ui, const struct query_options *options);

/* There is a launched command: adds the pane for its output. */
void ui_add_command(struct ui *ui);

/* Whether the screen is to be drawn anew for it. */
bool ui_add_output(struct ui *ui, const char *bytes, size_t size);
bool ui_shows_output(const struct ui *ui);

/* No more time will come, for the reason given. */
void ui_mark_ended(struct ui *ui, const char *reason);

/* Takes the latest figures, unless the user has paused. */
void ui_refresh(struct ui *ui);

/* False if the user quits. */
bool ui_press(struct ui *ui, struct input input);

/* On a blank canvas, which must last until the next call. */
void ui_draw(struct ui *ui, struct canvas *canvas);
