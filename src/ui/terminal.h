/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The user's terminal, even if the standard streams are redirected: its modes, its keys, and showing a
 * canvas on it.  terminal.c is the only file that includes curses.
 */
#pragma once

#include "base/error.h"
#include "ui/keys.h"

enum terminal_mode {
	TERMINAL_AS_FOUND,
	TERMINAL_SCREEN, /* full-screen, under curses */
	TERMINAL_RELAY,	 /* raw input, to pass on to a launched command; output is processed as before */
};

/* Whether there is a terminal that can show a view, with wprof in its foreground. */
bool terminal_available(void);

/* Changes no modes.  Call it before any other thread starts: it sets the locale and blocks SIGWINCH. */
struct terminal *terminal_open(struct error *error);

/* Restores the terminal's original modes.  Accepts NULL. */
void terminal_close(struct terminal *terminal);

/* Returns false, and leaves the terminal alone, if wprof is a background job or curses cannot start. */
bool terminal_set_mode(struct terminal *terminal, enum terminal_mode mode);

int terminal_fd(const struct terminal *terminal);

/* Readable when the size has changed. */
int terminal_resize_fd(const struct terminal *terminal);

/* Whether the size has changed since the last call. */
bool terminal_resized(struct terminal *terminal);

/* The functions below need TERMINAL_SCREEN. */

/* Blanks the canvas, and gives it the terminal's size, Unicode support and colour support. */
void terminal_prepare(const struct terminal *terminal, struct canvas *canvas);

/* Copies the canvas to the screen.  It blocks if the terminal is slow. */
void terminal_show(struct terminal *terminal, const struct canvas *canvas);

/* False if no key is waiting.  It handles Ctrl-Z (SIGTSTP to wprof's job) and Ctrl-L (redraw) itself. */
bool terminal_read(struct terminal *terminal, struct input *input);
