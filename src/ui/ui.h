/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The live view of a profile: keys go in, and a canvas comes out.  It knows no terminal and no process.
 * Its functions open PROFILE_READING scopes of their own, so call them outside any.
 */
#pragma once

#include "base/error.h"
#include "ui/keys.h"

/* What the view asks of its caller.  Both are called outside any PROFILE_READING scope, so they may block. */
struct ui_host {
	bool (*save)(void *context, const char *path, struct error *error);
	void *save_context;

	/* Sends a byte to the launched command, as if it were typed on its terminal. */
	void (*type)(void *context, char byte);
	void *type_context;
};

/* The view shows only the time that is added to the profile after this call. */
struct ui *ui_create(struct profile *profile, struct ui_host host);

/* Accepts NULL. */
void ui_destroy(struct ui *ui);

/* Sets the command line's filters, and borrows their globs.  Call it once, before any key or drawing. */
void ui_focus(struct ui *ui, const struct query_options *options);

/* See live_offer_wakers. */
void ui_offer_wakers(struct ui *ui, void (*seek)(void *context), void *context);

/* Adds the Output tab, for a command that wprof has launched. */
void ui_add_command(struct ui *ui);

/* Adds what the command wrote to its terminal.  Returns whether the screen needs redrawing. */
bool ui_add_output(struct ui *ui, const char *bytes, size_t size);
bool ui_shows_output(const struct ui *ui);

/* Sampling has ended; `reason` is shown in the header. */
void ui_mark_ended(struct ui *ui, const char *reason);

/* Reads the latest data from the profile, unless the user has paused the view. */
void ui_refresh(struct ui *ui);

/* Brings the findings, the stalls and the threads' idleness up to the last refresh.  It costs far more. */
void ui_analyse(struct ui *ui);

/* Whether the user has chosen another period since ui_analyse.  Draw the key's own effect first. */
bool ui_needs_analysis(const struct ui *ui);

/* Handles one key or click.  Returns false if the user quits. */
bool ui_press(struct ui *ui, struct input input);

/* Draws on a blank canvas, which must last until the next call. */
void ui_draw(struct ui *ui, struct canvas *canvas);
