/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Joins the live view to a run: the terminal, a launched command's pseudo-terminal,
 * and saving.  For the main thread.
 */
#pragma once

#include "cli/options.h"
#include "process/launch.h"
#include "profile/profile.h"

struct live;

/* Whether the options, the environment and the terminal call for the view. */
bool live_wanted(const struct options *options);

/* Call it before any time enters the profile and any other thread starts.  It leaves the screen alone. */
struct live *live_create(const struct options *options, struct profile *profile, struct error *error);

/* Restores the terminal if need be.  Accepts NULL. */
void live_destroy(struct live *live);

/* Before a launch: gives the command a pseudo-terminal for those of its streams that are the terminal. */
bool live_prepare_launch(struct live *live, struct launch_request *request, struct error *error);

/* Takes over the screen. */
bool live_open(struct live *live, struct error *error);

/*
 * Serves the user until `fd` is readable or the time is up, taking the profile's lock
 * as needed.  False once the user has quit.  After live_close it passes the command's
 * input and output through instead.
 */
bool live_serve(struct live *live, int fd, int timeout_ms);

/* Sampling is over, for the reason given: "exited with status 1".  The view stays. */
void live_mark_ended(struct live *live, const char *reason);

/* Around a stop of wprof.  In the view, Ctrl-Z sends wprof a SIGTSTP. */
void live_suspend(struct live *live);
void live_resume(struct live *live);

/* Gives the screen back, and replays what the command wrote. */
void live_close(struct live *live);

/* For a complete profile: opens the view, serves it and the signals until the user quits, and closes it. */
bool live_browse(struct live *live, struct error *error);

/* Whether there is a terminal for live_pick. */
bool live_can_pick(void);

/* Lets the user choose a process on the controlling terminal.  `*pid` is 0 if they leave without one. */
bool live_pick(pid_t *pid, struct error *error);
