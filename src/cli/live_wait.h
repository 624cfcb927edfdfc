/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Waiting on the terminal outside a run, whose loop would otherwise serve the signals. */
#pragma once

#include <signal.h>
#include <stdbool.h>

#include "ui/terminal.h"

struct live_wait {
	int fd; /* readable when INT, TERM, HUP or TSTP has come */
	sigset_t old_mask;
};

void live_wait_init(struct live_wait *wait);
void live_wait_deinit(const struct live_wait *wait);

/* For a TSTP that has come, leaves the terminal as found and stops.  False for the other signals. */
bool live_wait_serve(const struct live_wait *wait, struct terminal *terminal);
