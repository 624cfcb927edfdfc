/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The signals that wprof answers.  They are blocked in every thread, and read from a descriptor. */
#pragma once

#include <stdbool.h>

/* Makes a failed write an error like any other.  For every kind of run. */
void signals_survive_writes(void);

/*
 * Before any thread starts.  Returns the descriptor, or -1.
 * `shares_job`: a command will run in wprof's process group.
 */
int signals_open(bool shares_job);

/* The next signal that has come, or 0. */
int signals_next(int fd);

/* Stops wprof as that signal would have, and returns when it is continued. */
void signals_suspend(int signal);
