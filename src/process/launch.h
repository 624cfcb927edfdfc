/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Starting a command so that it cannot tell that wprof is its parent: it gets the
 * signal mask and dispositions, limits, descriptors and scheduling that wprof got.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct launch_request {
	char *const *argv;
	const char *user; /* run as this user, with their groups; or NULL */
	int streams[3];	  /* what becomes its standard input, output and error; -1 leaves one as it is */
	int terminal;	  /* a pseudo-terminal to control it, in a session of its own; or -1 */
};

/*
 * Remembers what a command is to inherit.  Call it first, before wprof changes any of that
 * for itself.  It also keeps wprof's own files off the numbers of closed standard streams.
 */
void launch_remember_environment(void);

/*
 * Returns the command's pid once its exec has succeeded.  wprof becomes the reaper
 * of the command's orphans.  On failure returns -1 and sets `*exit_status`: 127 if
 * the command was not found, 126 if it could not be run, else 125.  Call it before
 * starting any thread.  Standard error is set first, so a 2 in `streams` means the new one.
 */
pid_t launch(const struct launch_request *request, int *exit_status, struct error *error);
