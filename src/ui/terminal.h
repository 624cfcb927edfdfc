/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The user's terminal, whatever the standard streams are: its modes, its keys, and
 * a canvas on its screen.  The one file behind this includes curses.
 */
#pragma once

#include "base/error.h"
#include "ui/canvas.h"
#include "ui/input.h"

struct terminal;

enum terminal_mode {
	TERMINAL_AS_FOUND,
	TERMINAL_SCREEN, /* a view has it */
	TERMINAL_RELAY,	 /* every key is read as it is typed; output is as it was found */
};

/* Whether there is a terminal that can show a view, with wprof in its foreground. */
bool terminal_available(void);

/* Changes nothing on it.  Call this before any other thread starts: it sets the locale and blocks WINCH. */
struct terminal *terminal_open(struct error *error);

/* Leaves it as it was found.  Accepts NULL. */
void terminal_close(struct terminal *terminal);

/* In the background the terminal is another job's: then this leaves it as found, and returns false. */
bool terminal_set_mode(struct terminal *terminal, enum terminal_mode mode);

int terminal_fd(const struct terminal *terminal);

/* Readable when the size has changed. */
int terminal_resize_fd(const struct terminal *terminal);

/* Whether the size has changed since the last call. */
bool terminal_resized(struct terminal *terminal);

/* These need TERMINAL_SCREEN. */

/* Makes the canvas blank, and like the terminal in size and abilities. */
void terminal_prepare(const struct terminal *terminal, struct canvas *canvas);

/* Waits while the terminal is slow. */
void terminal_show(struct terminal *terminal, const struct canvas *canvas);

/* False if no key is waiting.  Ctrl-Z and Ctrl-L are served here: the first sends TSTP to wprof's job. */
bool terminal_read(struct terminal *terminal, struct input *input);
