/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The signals that wprof answers.  They are blocked in every thread, and a descriptor polls for them. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Makes a failed write an error like any other.  For every kind of run. */
void signals_survive_writes(void);

/*
 * Before any thread starts.  Returns the descriptor, or -1.
 * `shares_job`: a command will run in wprof's process group.
 */
int signals_open(bool shares_job);

static inline bool signals_is_stop(int signal)
{
	return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/*
 * The next signal that has come, or 0.  A stop signal stays pending until signals_suspend, so that a SIGCONT
 * cancels it while wprof is still preparing to stop.
 */
int signals_next(void);

/* Lets that signal stop wprof, and returns when it is continued. */
void signals_suspend(int signal);

/* For a view outside a run, whose loop would otherwise serve the signals: INT, TERM, HUP and TSTP. */
struct view_signals {
	int fd;
	sigset_t old_mask;
};

void signals_open_for_view(struct view_signals *signals);
void signals_close_for_view(const struct view_signals *signals);
