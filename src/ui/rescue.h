/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Puts the terminal right if a signal kills wprof while a view or a raw mode has it. */
#pragma once

#include <termios.h>

/*
 * From now on, a fatal signal first writes `sequence` to `fd` and sets its modes.  Signals that are
 * ignored or handled elsewhere stay so.  May be called again, to change what is restored.
 */
void rescue_arm(int fd, const struct termios *modes, const char *sequence);
void rescue_disarm(void);
