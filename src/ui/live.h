/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The live view on the user's terminal: it reads keys, redraws the screen, and gives a launched command a
 * pseudo-terminal.  For the main thread.
 */
#pragma once

#include "analysis/query.h"
#include "base/error.h"

/* Writes the profile so far to a file. */
typedef bool live_save_function(void *context, const char *path, struct error *error);

/* Call it before any time enters the profile and any other thread starts.  It leaves the screen alone. */
struct live *live_create(struct profile *profile, live_save_function *save, void *context,
			 struct error *error);

/* Restores the terminal if need be.  Accepts NULL. */
void live_destroy(struct live *live);

/* Before a launch: returns the pseudo-terminal for the command, or -1.  The descriptor stays the view's. */
int live_add_command(struct live *live, struct error *error);

/* Lets the user turn on --wakers with a key, which calls `seek`. */
void live_offer_wakers(struct live *live, void (*seek)(void *context), void *context);

/* Takes over the screen.  The view borrows the options. */
bool live_open(struct live *live, const struct query_options *options, struct error *error);

/*
 * Serves the user until `fd` is readable or the time is up.  False once the view should close.
 * After live_close it passes the command's input and output through instead.
 */
bool live_serve(struct live *live, int fd, int timeout_ms);

/* Sampling is over, for the reason given: "exited with status 1".  The view stays. */
void live_mark_ended(struct live *live, const char *reason);

/* Around a stop of wprof.  In the view, Ctrl-Z sends wprof a SIGTSTP. */
void live_suspend(struct live *live);
void live_resume(struct live *live);

/* Gives the screen back, and replays what the command wrote.  Returns a warning to show, or NULL. */
const char *live_close(struct live *live);
